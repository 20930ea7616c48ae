package loadsim

import (
	"cmp"
	"slices"
	"time"

	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync"
)

// A gauge measures what one client hears and sends. It belongs to the goroutine that steps the client.
type gauge struct {
	run   *Run
	tally *measure.Tally
	// loads is false for a spectator, unless it is the only client.
	loads bool
	// blind says that the client has no clock, and so cannot starve.
	blind bool
	// observes says that it is the observer's, and quickest is the least latency of any snapshot so far.
	observes bool
	quickest *time.Duration

	// fresh is when the newest snapshot was due to be sent, or until one comes when the client joined.
	fresh            time.Duration
	inputs, commands answers
	posted           uint64
	last             netsync.ClientStats
}

// heard takes a snapshot that was decoded at a time.
func (g *gauge) heard(decoded, latency time.Duration) {
	g.fresh = max(g.fresh, decoded-latency)
	g.record(&g.tally.Latency, decoded, latency)
	if g.quickest == nil || latency < *g.quickest {
		g.quickest = new(latency)
	}
}

func (g *gauge) record(m *measure.Meter, at, d time.Duration) {
	if elapsed, counting := g.run.Elapsed(at); counting {
		m.Record(elapsed, d)
	}
}

// answered takes the number that a snapshot acknowledges.
func (g *gauge) answered(a *answers, number int64, arrived time.Duration) {
	for _, since := range a.take(number) {
		g.record(&g.tally.Ack, arrived, arrived-since.at)
	}
}

// frame counts what has happened since the last.
func (g *gauge) frame(now time.Duration, client *netsync.Client) {
	stats, last := client.Stats(), &g.last
	counts := measure.Counts{
		Down: stats.BytesReceived - last.BytesReceived, Up: stats.BytesSent - last.BytesSent,
		Snapshots: stats.Snapshots - last.Snapshots, Updates: stats.Updates - last.Updates,
		Inputs: g.posted, Commands: stats.Commands - last.Commands,
		Mispredictions: stats.Mispredictions - last.Mispredictions, Unexplained: stats.Unexplained - last.Unexplained,
	}
	if stats.Datagrams {
		counts.DatagramSnapshots = counts.Snapshots
	}
	if tick, ticking := client.RenderTick(); !g.blind {
		counts.Frames = 1
		if !ticking || tick > stats.Tick {
			counts.StarvedFrames = 1
		}
	}
	if counts.Unexplained > 0 && g.tally.FirstMisprediction == "" {
		g.tally.FirstMisprediction = stats.LastMisprediction.String()
	}
	g.last, g.posted = stats, 0
	g.tally.All.Add(&counts)
	if _, counting := g.run.Elapsed(now); counting && g.loads {
		g.tally.Counted.Add(&counts)
	}
	g.record(&g.tally.Staleness, now, now-g.fresh)
	if g.observes && g.quickest != nil {
		g.record(&g.tally.Needed, now, max(now-g.fresh-*g.quickest, 0))
	}
}

// finish counts what has long gone unanswered with the time so far, or a server that answers nothing would look quick.
func (g *gauge) finish() {
	end := cmp.Or(time.Duration(g.run.ended.Load()), g.run.Now())
	began := time.Duration(g.run.began.Load())
	for _, since := range slices.Concat(g.inputs.open, g.commands.open) {
		if waited := end - since.at; began > 0 && waited > time.Second+2*g.run.Link.Latency {
			g.tally.Ack.Record(end-began, waited)
		}
	}
}

// maxOpen bounds the inputs or commands that one client times at once.
const maxOpen = 1024

// answers lists the numbers that a client has sent, and that the server has yet to acknowledge.
type answers struct {
	open, taken []numbered
	newest      int64
}

type numbered struct {
	number int64
	at     time.Duration
}

// sent takes a number, which may be the last one again. A lower one is of a new session, or a fresh start.
func (a *answers) sent(number int64, at time.Duration) {
	if number < a.newest {
		a.open = a.open[:0]
	}
	if number != a.newest && len(a.open) < maxOpen {
		a.open = append(a.open, numbered{number, at})
	}
	a.newest = number
}

// take removes those up to a number, and returns them until the next call.
func (a *answers) take(number int64) []numbered {
	count := 0
	for count < len(a.open) && a.open[count].number <= number {
		count++
	}
	a.taken = append(a.taken[:0], a.open[:count]...)
	a.open = slices.Delete(a.open, 0, count)
	return a.taken
}
