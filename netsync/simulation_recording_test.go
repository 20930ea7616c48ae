package netsync_test

import (
	"flag"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

var (
	record   = flag.Bool("record", false, "write the simulation's recording in place of checking it")
	recorded = flag.String("recording", "../testdata/simulation/drawn.txt", "the file that holds the simulation's recording")
)

// A change that is not meant to alter what players see must pass this test as it
// is. For one that is, run it with -record and say why in the commit.
func TestClientsDrawAndRewindWhatWasRecorded(t *testing.T) {
	racetest.Skip(t)
	var total tally
	got := map[string]digest{}
	for seed := range *seeds {
		r := &recording{seed: seed, digests: got, ids: map[ecs.Entity]uint64{}}
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { newSimulation(t, seed, &total, r).run() })
	}
	if *record {
		check(os.WriteFile(*recorded, []byte(formatDigests(got)), 0o644))
		return
	}
	want := parseDigests(string(must(os.ReadFile(*recorded))))
	if len(want) == 0 {
		t.Fatal("the recording is empty")
	}
	for _, key := range slices.Sorted(maps.Keys(want)) {
		// One pose that is a millimetre off moves a sum by five times this.
		const rounding = 1e-4
		if g, w := got[key], want[key]; g.count != w.count || !(math.Abs(g.sum-w.sum) <= rounding) {
			t.Errorf("%s: %d items that sum to %.5f, want %d and %.5f", key, g.count, g.sum, w.count, w.sum)
		}
	}
	if *seeds == defaultSeeds && len(got) != len(want) {
		t.Errorf("%d rows, want %d", len(got), len(want))
	}
}

// recording reduces one simulation to a digest for each client, subject and
// stretch of time, so that a difference says where to look.
type recording struct {
	seed    uint64
	digests map[string]digest
	// ids remembers the entities that the server has since removed.
	ids map[ecs.Entity]uint64
}

// digest is a weighted sum. Unlike a hash, it does not depend on the order of
// the entities or on the last bits of a processor's arithmetic.
type digest struct {
	count int
	sum   float64
}

func (r *recording) add(s *simulation, c *simulated, subject string, id uint64, tick float64, parts ...float64) {
	const secondsPerRow = 4
	key := fmt.Sprintf("seed=%04d client=%d from=%02ds %s",
		r.seed, slices.Index(s.clients, c), int(s.tick())/int(20*s.interval)/secondsPerRow*secondsPerRow, subject)
	d := r.digests[key]
	d.count++
	for i, part := range parts {
		d.sum += part * (1 + math.Sin(float64(id)*1.7+tick*2.3+float64(i))/2)
	}
	r.digests[key] = d
}

func (r *recording) frame(s *simulation, c *simulated, tick float64) {
	system := c.client.Interpolation()
	for _, e := range c.client.Events() {
		r.add(s, c, "events", e.ID, tick, float64(e.Type), e.Tick, float64(len(e.Name)))
	}
	level := must(systems.FindVar[float64](system, "level"))
	for _, e := range c.placed() {
		id, _ := c.client.ID(e)
		container, _ := c.client.ID(c.container(e).Entity)
		r.add(s, c, "poses", id, tick, poseParts(c.transform(e), system.Origin(), container, c.state(e))...)
		if value, ok := level.Get(e); ok && c.hasHadFullRate(tick) {
			r.add(s, c, "values", id, tick, value)
		}
	}
}

func (r *recording) view(s *simulation, c *simulated, view netsync.View) {
	flags := map[bool]float64{true: 1}
	r.add(s, c, "views", 0, view.Tick, view.Tick, flags[view.Clamped], flags[view.Skipped])
	for e, seen := range view.All() {
		id, container := r.ids[e], r.ids[systems.Entity(seen.Container)]
		r.add(s, c, "rewound", id, view.Tick, poseParts(&seen.Transform, s.server.Interpolation().Origin(), container, seen.State)...)
		if value, ok := view.Value(e, s.level.Variable()); ok && c.hasHadFullRate(view.Tick) {
			r.add(s, c, "rewound-values", id, view.Tick, value.Number())
		}
	}
}

// note runs at each of the server's ticks.
func (r *recording) note(s *simulation) {
	for _, e := range s.entities {
		r.ids[e], _ = s.server.ID(e)
	}
}

// hasHadFullRate says that no value drawn at the tick came at a lower rate.
// Which values a lower rate keeps is the server's choice.
func (c *simulated) hasHadFullRate(tick float64) bool { return c.slowAt == 0 || tick > c.slowAt+120 }

func poseParts(t *components.Transform, origin vec, container uint64, state interp.State) []float64 {
	at, facing := t.Position.Sub(origin), t.Rotation.Rotate(vec{1, 1, 1})
	return []float64{at[0], at[1], at[2], facing[0], facing[1], facing[2], t.Scale[0], float64(container), float64(state)}
}

func formatDigests(digests map[string]digest) string {
	var text strings.Builder
	for _, key := range slices.Sorted(maps.Keys(digests)) {
		fmt.Fprintf(&text, "%s: %d %.5f\n", key, digests[key].count, digests[key].sum)
	}
	return text.String()
}

func parseDigests(text string) map[string]digest {
	digests := map[string]digest{}
	for line := range strings.Lines(text) {
		key, figures, _ := strings.Cut(line, ":")
		var d digest
		must(fmt.Sscan(figures, &d.count, &d.sum))
		digests[key] = d
	}
	return digests
}
