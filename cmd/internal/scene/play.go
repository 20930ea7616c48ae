package scene

import (
	"cmp"
	"math"
	"sync/atomic"

	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/internal/loadsim/measure"
)

// maxListedPlayers is the most players whose accuracy is listed one by one.
const maxListedPlayers = 16

// A play is a scene in one run.
type play struct {
	arena
	run   *loadsim.Run
	truth truth
	// players has the observer's sightings of each, if there are few.
	players []measure.Sightings
	// granted says that the server has given some client a player to move.
	granted atomic.Bool
	shifts  atomic.Int64
	logbook logbook
	// mesh is nil unless there are workers.
	mesh *workers
}

func newPlay(s *Scene, run *loadsim.Run) *play {
	p := &play{arena: newArena(s), run: run, truth: truth{paths: map[uint64]*truePath{}}}
	if s.Clients <= maxListedPlayers && !s.Predict && s.Workers == 0 && s.Share.Of == 0 {
		p.players = make([]measure.Sightings, s.Clients)
	}
	return p
}

func (p *play) game() *loadsim.Game {
	g := &loadsim.Game{
		Bot: p.pilot, World: p.openStage, TickRate: p.TickRate, Server: p.serverConfig(),
		Spectator: p.spectate, Truth: p.pathOf, Finish: p.finish,
	}
	if p.Predict {
		g.Bot = p.sail
	}
	if p.Workers > 0 {
		g.Hosts = p.startWorkers
	}
	return g
}

// spectate has the observer of the cast shift its origin, between the server's shifts.
func (p *play) spectate(b *loadsim.Bot) (func() error, error) {
	shifts := 0
	return func() error {
		elapsed, counting := p.run.Elapsed(p.run.Now())
		if !p.Cast || !counting || elapsed.Seconds() < float64(shifts*shiftEvery)+2.5 {
			return nil
		}
		shifts++
		p.shifts.Add(1)
		return b.Client.Interpolation().Shift(shiftDelta(shifts).Mul(-0.7))
	}, nil
}

func (p *play) finish(r *measure.Result) error {
	r.Entities, r.Shifts = p.population(), int(p.shifts.Load())
	r.Rules = append([]measure.Rule{measure.NewRule("steady_error_max", "max-error", cmp.Or(p.MaxError, new(p.errorBound())))}, r.Rules...)
	for n := range p.players {
		r.Players = append(r.Players, p.players[n].Accuracy())
	}
	p.judgeSight(r)
	if p.Predict {
		p.logbook.sumUp(r)
	}
	if p.mesh != nil {
		r.Mesh = p.mesh.census
		r.Rules = append(r.Rules, measure.Rule{Name: "lost_entities", Limit: measure.Of(0)}, measure.Rule{Name: "owned_twice", Limit: measure.Of(0)})
	}
	if p.Motion != nil {
		if warning := p.Motion.PrecisionWarning(p.run.Stream().Precision); warning != "" {
			r.Note("Beware: %s.", warning)
		}
	}
	switch {
	case p.URL != "" && !p.granted.Load() && r.Updates+r.Tally.All.Snapshots > 0:
		r.Note("The server is not a relay: it gave no client a player to move, so the clients only listened. To play a game of your own, write its bot with netsync/load.")
	case r.Samples == 0:
		r.Note("The observer drew no entity, so nothing was checked against its path.")
	}
	return nil
}

func (p *play) judgeSight(r *measure.Result) {
	unseen := measure.Rule{Name: "unseen_entities", Limit: measure.Of(0)}
	if p.URL != "" || p.limitsSight() || p.Churn > 0 || p.Workers > 0 {
		unseen.Unless = "the observer is not sure to see them all with --url, --visible, --churn or --workers"
	} else {
		r.Unseen = measure.Of(float64(max(p.population()-p.run.Seen().Met, 0)))
	}
	r.Rules = append(r.Rules, unseen)
	if !p.limitsSight() || p.Clients == 0 {
		return
	}
	// The observer stands in the middle and sees more than a player at the edge.
	r.Visible = measure.Ratio(r.Tally.Counted.Updates, r.Tally.Counted.Snapshots)
	if p.URL != "" && r.Visible.Value > 1.5*float64(p.Visible) {
		r.Note("Each client saw %.0f entities, not %d: start the server with --radius %v.", r.Visible.Value, p.Visible, p.Radius)
	}
}

// errorBound is what rounding and straight lines between updates may cost. A
// line misses a bend by acceleration × interval² ÷ 8.
func (p *play) errorBound() float64 {
	stream := p.run.Stream()
	interval := 1 / stream.SendRate
	if p.Motion != nil {
		return math.Ceil(1e3*(5*stream.Precision+p.Motion.LineError(interval))) / 1e3
	}
	const acceleration = 48 // twice that of the sharpest pattern
	return math.Round(1e6*(5*stream.Precision+acceleration*interval*interval/8)) / 1e6
}
