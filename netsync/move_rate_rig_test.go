package netsync_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

var patrolLink = nettest.Link{Latency: 30 * ms}

// patrolSetup describes a [patrol]. The server sends 20 times a second.
type patrolSetup struct {
	// The game says that it moves the guard so often, and really does.
	tickRate, said, real float64
	// jitter moves each step by up to a tick either way.
	jitter     bool
	clientRate float64
	curve      interp.Curve
}

// patrol is a guard that the game moves along x by steps of 1, and a client that
// watches. Each frame is checked against a rewind, at the tick when its input comes.
type patrol struct {
	*stage
	t       *testing.T
	harness *nettest.Harness
	server  *netsync.Server
	viewer  *guest
	guard   ecs.Entity
	id      uint64
	// paces is a variable, which the game sets to the guard's x at each step.
	paces *systems.Var[float64]
	// cycle is one with the Animation latch.
	cycle *systems.Var[float64]

	// stepsPerSecond may be changed, and is 0 for a stop. stepped, if set, follows each step.
	stepsPerSecond float64
	stepped        func()
	beat, nextStep float64

	frames []patrolFrame
	byTick map[float64]patrolFrame
}

type patrolFrame struct {
	tick, x, paces, cycle float64
	state                 interp.State
	events                []systems.Event
}

func newPatrol(t *testing.T, setup patrolSetup) *patrol {
	p := &patrol{stage: newStage(setup.tickRate), t: t, byTick: map[float64]patrolFrame{}}
	p.harness = must(nettest.NewHarness(p.World, &netsync.ServerConfig{SendRate: 20, MinSendRate: 1, Curve: setup.curve}, 1))
	p.server = p.harness.Server
	p.paces = must(systems.NewVar[float64](p.server.Interpolation(), "paces", interp.Number, interp.Simulation))
	p.cycle = must(systems.NewVar[float64](p.server.Interpolation(), "cycle", interp.Number, interp.Animation))
	p.guard = p.NewEntity()
	ecs.Set(p.Arche, p.guard, components.At(vec{}))
	check(p.paces.Set(p.guard, 0))
	p.id = must(p.server.Replicate(p.guard, &netsync.Spawn{MoveRate: setup.said}))

	random, rewinds := rand.New(rand.NewPCG(1, 2)), 0
	p.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		for _, m := range p.server.Poll() {
			if m.Type == netsync.Input && p.checkRewind(m.Peer, m.RenderTick) {
				rewinds++
			}
		}
		if p.stepsPerSecond == 0 {
			p.beat, p.nextStep = p.tick()+1, p.tick()+1
		} else if p.tick() >= p.nextStep {
			p.step()
			p.beat += setup.tickRate / p.stepsPerSecond
			p.nextStep = p.beat
			if setup.jitter {
				p.nextStep += float64(random.IntN(3) - 1)
			}
		}
	}), p.server)
	t.Cleanup(func() {
		if rewinds < 30 {
			t.Errorf("only %d frames were checked against a rewind", rewinds)
		}
	})

	p.viewer = &guest{stage: newStage(60)}
	config := &netsync.ClientConfig{Playback: netsync.Playback{SendRate: setup.clientRate}}
	p.viewer.client = must(p.harness.Join(p.viewer.World, config, patrolLink)).Client
	p.viewer.AddSystem(p.viewer.client, ecs.SystemFunc(p.noteFrame))
	p.run(4 * time.Second)
	p.stepsPerSecond = setup.real
	return p
}

func (p *patrol) step() {
	at := &p.transform(p.guard).Position
	if seat := ecs.Get[components.Container](p.Arche, p.guard); seat != nil && !seat.Entity.IsZero() {
		at = &seat.Local.Position
	}
	at[0]++
	check(p.paces.Set(p.guard, at[0]))
	if p.stepped != nil {
		p.stepped()
	}
}

func (p *patrol) noteFrame(*ecs.Arche) {
	client := p.viewer.client
	tick, _ := client.RenderTick()
	f := patrolFrame{tick: tick, x: math.NaN(), events: append([]systems.Event(nil), client.Events()...)}
	if e, ok := client.Entity(p.id); ok {
		f.x, f.state = p.viewer.transform(e).Position[0], p.viewer.state(e)
		f.paces, _ = must(systems.FindVar[float64](client.Interpolation(), "paces")).Get(e)
		f.cycle, _ = must(systems.FindVar[float64](client.Interpolation(), "cycle")).Get(e)
		if len(client.Owned()) == 0 {
			p.byTick[tick] = f
			must(client.Input(nil))
		}
	}
	p.frames = append(p.frames, f)
}

// checkRewind reports whether the frame is one that a rewind must match.
func (p *patrol) checkRewind(peer *netsync.Peer, tick float64) bool {
	view, drawn := peer.Rewind(tick), p.byTick[tick]
	if view.Clamped || view.Skipped || p.t.Failed() {
		return false
	}
	sample, ok := view.Sample(p.guard)
	paces, _ := p.paces.From(view.Value(p.guard, p.paces.Variable()))
	if !ok || math.Abs(sample.Transform.Position[0]-drawn.x) > 0.002 || math.Abs(paces-drawn.paces) > 0.002 {
		p.t.Errorf("drawn %+v, and rewound to %v with %v paces (%v)", drawn, sample.Transform.Position[0], paces, ok)
	}
	return true
}

// run returns the frames that were drawn meanwhile.
func (p *patrol) run(d time.Duration) []patrolFrame {
	p.frames = nil
	p.harness.Run(d)
	return p.frames
}

// gait sums up how an entity was drawn.
type gait struct {
	// frozen and guessed are shares of the frames.
	frozen, guessed float64
	// slowest and fastest are shares of the true speed, and unevenness is the root of
	// the mean square of the error.
	slowest, fastest, unevenness float64
}

func (p *patrol) gaitOf(frames []patrolFrame, stepsPerSecond float64) gait {
	g, share := gait{slowest: math.Inf(1)}, 1/float64(len(frames)-1)
	for n, f := range frames[1:] {
		speed := (f.x - frames[n].x) / (f.tick - frames[n].tick) * ecs.TimeOf(p.Arche).TickRate / stepsPerSecond
		g.slowest, g.fastest = min(g.slowest, speed), max(g.fastest, speed)
		g.unevenness += (speed - 1) * (speed - 1) * share
		if math.Abs(speed) < 0.01 {
			g.frozen += share
		}
		if f.state == interp.Extrapolated {
			g.guessed += share
		}
	}
	g.unevenness = math.Sqrt(g.unevenness)
	return g
}

// wantSpeeds fails unless no frame was a guess, and each had a speed between two
// shares of that of so many steps a second.
func (p *patrol) wantSpeeds(frames []patrolFrame, stepsPerSecond, least, most float64) {
	p.t.Helper()
	g := p.gaitOf(frames, stepsPerSecond)
	p.t.Logf("%+.3v", g)
	if !(g.guessed == 0 && g.slowest >= least-1e-6 && g.fastest <= most) {
		p.t.Errorf("it is drawn with %+.3v, want no guess and speeds from %v to %v", g, least, most)
	}
}

// eventFrame returns the one frame that lists an event of a type about the guard.
func (p *patrol) eventFrame(frames []patrolFrame, t systems.EventType) int {
	p.t.Helper()
	var found []int
	for n, f := range frames {
		for _, e := range f.events {
			if e.Type == t && e.ID == p.id {
				found = append(found, n)
			}
		}
	}
	if len(found) != 1 {
		p.t.Fatalf("the frames %v list %v, want one", found, t)
	}
	return found[0]
}

// at has the game do something right after the step that takes the guard to x.
func (p *patrol) at(x float64, do func()) {
	p.stepped = func() {
		if paces, _ := p.paces.Get(p.guard); paces == x {
			do()
		}
	}
}
