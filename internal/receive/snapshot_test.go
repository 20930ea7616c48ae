package receive

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// crowd makes up a sender whose entities come, go, board and rest at random.
type crowd struct {
	*rand.Rand
	containers [crowdSize]uint64
	snapshot   wire.Snapshot
}

const crowdSize = 24

// crowdID makes half of the ids share a slot of the shortcut.
func crowdID(i int) uint64 { return uint64(i/2+1) + uint64(i%2)<<40 }

func (c *crowd) next(tick float64) (others []*wire.Message) {
	s := &c.snapshot
	*s = wire.Snapshot{Tick: tick}
	ownTicks := c.IntN(4) == 0
	for i := range crowdSize {
		id, marks := crowdID(i), interp.Marks(0)
		switch c.IntN(40) {
		case 0:
			others = append(others, despawn(id, tick+float64(c.IntN(3)-1)))
		case 1:
			others = append(others, named("ping", "\x00", event(id, tick)))
		case 2, 3:
			c.containers[i] = uint64(c.IntN(2)) * crowdID(c.IntN(6))
		case 4:
			marks = interp.Rest
		case 5:
			marks = interp.Teleport
		case 6, 7:
			continue
		case 8, 9, 10:
			s.Vars = append(s.Vars, wire.VarUpdate{ID: id, Tick: tick, Var: wire.Var{Name: "fuel", Value: interp.NumberValue(c.Float64())}})
		}
		s.IDs, s.Marks, s.Containers = append(s.IDs, id), append(s.Marks, marks), append(s.Containers, c.containers[i])
		s.Poses = append(s.Poses, interp.Pose{Position: mgl64.Vec3{tick, c.Float64(), float64(i)}, Rotation: interp.ZUp.Yaw(c.Float64())})
		if ownTicks {
			s.Ticks = append(s.Ticks, tick+float64(c.IntN(3))/4)
		}
	}
	return others
}

// picture is all that a game can see of a frame.
func (r rig) picture() string {
	var b strings.Builder
	fmt.Fprintln(&b, r.system.RenderTick())
	for _, e := range r.Events() {
		if e.Type <= systems.Emitted {
			fmt.Fprintln(&b, e.Type, e.ID, e.Name, string(e.Data))
		}
	}
	for i := range crowdSize {
		e, ok := r.Entity(crowdID(i))
		if !ok || !r.world.Has(e, r.transform) {
			continue
		}
		fuel, _ := r.system.Store().Variable("fuel").Sample(systems.ID(e), r.system.RenderTick())
		container, _ := r.ID(r.containerIn(e).Entity)
		fmt.Fprintln(&b, crowdID(i), *r.transformOf(e), container, fuel)
	}
	return b.String()
}

// The live client takes the shortcut and the replay goes line by line, so this
// holds the two paths equal too.
func TestARecordingReplaysTheVeryFrames(t *testing.T) {
	for seed := range uint64(6) {
		var recording bytes.Buffer
		live, sender := newRig(t, &Options{Record: &recording}), crowd{Rand: rand.New(rand.NewPCG(seed, 1))}
		config := wire.Config{
			Interp: interp.Config{Curve: interp.Curve(seed % 2), Extrapolation: interp.Estimated},
			Vars:   []wire.Declaration{{Name: "fuel"}},
		}
		live.send(&wire.Message{Type: wire.TypeConfig, Config: &config})
		var drawn []string
		now := time.Duration(seed) * time.Hour
		for tick := range 150 {
			live.send(sender.next(float64(tick))...)
			if err := live.ApplySnapshot(&sender.snapshot); err != nil {
				t.Fatal(err)
			}
			live.send(&wire.Message{Type: wire.TypeTick, Tick: float64(tick), At: now})
			switch tick {
			case 40, 70:
				if err := live.system.Shift(mgl64.Vec3{-1000.1, sender.Float64(), 0}); err != nil {
					t.Fatal(err)
				}
			case 60:
				config.Clock.Delay = interp.Fixed
				live.send(&wire.Message{Type: wire.TypeSettings, Config: &config})
			case 120:
				live.send(&wire.Message{Type: wire.TypeReset, Config: &config})
			}
			for range sender.IntN(7) {
				now += time.Second / 60
				live.Frame(now)
				drawn = append(drawn, live.picture())
			}
		}
		if all := strings.Join(drawn, ""); strings.Count(all, "\n") < 10*len(drawn) {
			t.Fatalf("seed %d draws too little to prove anything", seed)
		}
		frames := 0
		replayInto(newRig(t, nil), recording.String(), func(r rig) {
			if got := r.picture(); got != drawn[frames] {
				t.Fatalf("seed %d, frame %d was drawn as\n%s\nand replayed as\n%s", seed, frames, drawn[frames], got)
			}
			frames++
		})
		if frames != len(drawn) {
			t.Errorf("seed %d: %d frames were replayed of %d", seed, frames, len(drawn))
		}
	}
}

func replayInto(r rig, recording string, frame func(rig)) {
	var m wire.Message
	for line := range strings.Lines(recording) {
		if err := new(wire.LineDecoder).Decode([]byte(line), &m); err != nil {
			r.Fatal(err)
		}
		r.send(&m)
		if m.Type == wire.TypeFrame {
			frame(r)
		}
	}
}

func TestARecordingHasTheShipThatTheGameSteered(t *testing.T) {
	var recording bytes.Buffer
	live := newRig(t, &Options{Record: &recording})
	live.send(at(1, 0, 0), at(1, 3, 30), aboard(1, at(2, 0, 1)))
	live.FrameAt(0)
	if err := live.Own(live.entity(1), true); err != nil {
		t.Fatal(err)
	}
	for tick := 1.0; tick < 6; tick++ {
		live.transformOf(live.entity(1)).Position[0] = tick * tick
		live.FrameAt(tick)
	}
	tick := 0.0
	replayInto(newRig(t, nil), recording.String(), func(r rig) {
		r.wantX(2, tick*tick+1)
		tick++
	})
	if tick != 6 {
		t.Errorf("%v frames were replayed", tick)
	}
}

func marching(n int) *wire.Snapshot {
	s := &wire.Snapshot{}
	for i := range n {
		s.IDs = append(s.IDs, uint64(i+1))
		s.Poses = append(s.Poses, interp.Pose{Position: mgl64.Vec3{float64(i)}, Rotation: mgl64.QuatIdent()})
	}
	return s
}

// march applies the next snapshot and draws its three frames.
func (r rig) march(s *wire.Snapshot) {
	s.Tick++
	if err := r.ApplySnapshot(s); err != nil {
		r.Fatal(err)
	}
	for i := range 3 {
		r.FrameAt(s.Tick - 2 + float64(i)/3)
	}
}

func TestABadRowCostsOnlyItself(t *testing.T) {
	r, s := newRig(t, nil), marching(3)
	r.march(s)
	s.Tick, s.Poses[0].Position[0], s.Poses[1].Position[0], s.Poses[2].Position[0] = 2, 10, math.NaN(), 30
	if err := r.ApplySnapshot(s); err == nil || !strings.Contains(err.Error(), "entity 2: position") {
		t.Errorf("got %v", err)
	}
	r.FrameAt(2)
	r.wantX(1, 10)
	r.wantX(2, 1)
	r.wantX(3, 30)
}

func TestSteadySnapshotsAllocateNothing(t *testing.T) {
	r, s := newRig(t, nil), marching(2000)
	for range 50 {
		r.march(s)
	}
	if allocs := testing.AllocsPerRun(100, func() { r.march(s) }); allocs != 0 {
		t.Errorf("%v allocations for a snapshot and its frames", allocs)
	}
}

func BenchmarkSnapshotAndThreeFrames(b *testing.B) {
	const entities = 100_000
	r, s := newRig(b, nil), marching(entities)
	for range 10 {
		r.march(s)
	}
	b.ReportAllocs()
	for b.Loop() {
		r.march(s)
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/(3*entities), "ns/entity/frame")
}
