package netsync_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

// race is an owner that runs along x and a client that watches it, each with a loop that can go wrong.
type race struct {
	*nettest.Harness
	host            *host
	owner, watcher  *guest
	link            *nettest.Connection
	runner          ecs.Entity
	id              uint64
	began           time.Time
	sent            []interp.Waypoint
	furthest, back  float64 // as the watcher drew it
	ahead           float64 // of where the owner had got to
	ownerX, watched float64
}

const raceSpeed = 6

func newRace(tickRate float64, config netsync.ServerConfig, owner netsync.ClientConfig) *race {
	r := &race{host: &host{stage: newStage(tickRate)}}
	config.Sent = func(_ ecs.Entity, w *interp.Waypoint) { r.sent = append(r.sent, *w) }
	r.Harness = must(nettest.NewHarness(r.host.World, &config, 1))
	r.host.server, r.began = r.Server, r.Now()
	r.host.AddSystem(r.Server)
	r.owner, r.link = r.join(owner)
	r.watcher, _ = r.join(netsync.ClientConfig{})
	r.Run(500 * ms)
	r.runner, r.id = r.host.spawn(vec{}, &netsync.Spawn{Owner: r.Server.Peers()[0]})
	r.watcher.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		if at, ok := r.watcher.at(r.id); ok {
			r.watched, r.furthest = at[0], max(r.furthest, at[0])
			r.back, r.ahead = max(r.back, r.furthest-at[0]), max(r.ahead, at[0]-r.ownerX)
		}
	}))
	return r
}

func (r *race) join(config netsync.ClientConfig) (*guest, *nettest.Connection) {
	g := &guest{stage: newStage(60)}
	link := must(r.Join(g.World, &config, nettest.Link{Latency: 25 * ms}))
	g.client = link.Client
	g.AddSystem(g.client)
	return g, link
}

// runBy has the owner run by its steps, or by the clock, and lets things settle.
func (r *race) runBy(clock bool) *race {
	var last time.Time
	r.owner.game = func() {
		me, ok := r.owner.client.Player()
		if ok && clock {
			r.ownerX += raceSpeed * r.Now().Sub(last).Seconds()
		} else if ok {
			r.ownerX += raceSpeed / 60.0
		}
		last = r.Now()
		if ok && r.owner.transform(me) != nil {
			r.owner.transform(me).Position[0] = r.ownerX
		}
	}
	r.Run(2 * time.Second)
	r.sent, r.back, r.ahead = nil, 0, 0
	return r
}

// speeds returns the least and the greatest speed between the waypoints that were
// sent, in units a tick, and the least ticks between two. It leaves out teleports.
func (r *race) speeds() (least, most, closest float64) {
	least, closest = math.Inf(1), math.Inf(1)
	for n := 1; n < len(r.sent); n++ {
		if a, b := &r.sent[n-1], &r.sent[n]; b.Marks&interp.Teleport == 0 {
			speed := (b.Position[0] - a.Position[0]) / (b.Tick - a.Tick)
			least, most, closest = min(least, speed), max(most, speed), min(closest, b.Tick-a.Tick)
		}
	}
	return least, most, closest
}

func below(t *testing.T, what string, got, most float64) {
	t.Helper()
	if !(got <= most) {
		t.Errorf("%s: %.3f, want at most %v", what, got, most)
	}
}

func TestAnOwnersSpeedSurvivesEveryChangeOfItsFrameRate(t *testing.T) {
	skipIfShort(t)
	rates := []float64{30, 45, 58, 60, 75, 120, 144}
	for _, from := range rates {
		for n, to := range rates {
			r := newRace(20, netsync.ServerConfig{}, netsync.ClientConfig{})
			r.link.SetStepRate(from)
			r.runBy(true).Run(time.Duration(n) * 17 * ms)
			r.link.SetStepRate(to)
			r.Run(3 * time.Second)
			least, most, _ := r.speeds()
			below(t, fmt.Sprintf("from %v to %v frames a second, the share off its speed", from, to), max(1-least*20/raceSpeed, most*20/raceSpeed-1), 0.28)
		}
	}
}

func TestAnOwnersSecondsBecomeTheTicksThatReallyPass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, tickRate := range []float64{20, 60} {
		r := newRace(tickRate, netsync.ServerConfig{SendRate: 20}, netsync.ClientConfig{}).runBy(true)
		for _, factor := range []float64{0.5, 2, 0.8, 1, 1.3, 0.95, 0.6, 1} {
			name := fmt.Sprintf("at %v times %v ticks a second, ", factor, tickRate)
			r.SetStepRate(factor * tickRate)
			r.link.SetStepRate(30 + 90*random.Float64())
			r.Run(4 * time.Second)
			_, _, closest := r.speeds()
			below(t, name+"sends to the closest two waypoints", tickRate/20/closest, 2)
			r.sent = nil
			r.Run(2 * time.Second)
			least, most, _ := r.speeds()
			perTick := raceSpeed / (factor * tickRate)
			below(t, name+"the share off its speed", max(1-least/perTick, most/perTick-1), 0.06)
			lead := (r.sent[len(r.sent)-1].Tick - r.host.tick()) / (factor * tickRate)
			below(t, name+"seconds from the newest waypoint to the present", math.Abs(lead), 0.15)
		}
	}
}

func TestAServersPauseIsNoSpeed(t *testing.T) {
	for _, pause := range []time.Duration{150 * ms, 300 * ms, 700 * ms, 5 * time.Second} {
		for _, catchesUp := range []bool{false, true} {
			name := fmt.Sprintf("paused for %v, catching up %v: ", pause, catchesUp)
			r := newRace(20, netsync.ServerConfig{}, netsync.ClientConfig{}).runBy(true)
			r.Run(10 * ms)
			r.Pause(pause)
			r.Run(pause + 41*ms)
			for n := time.Duration(0); catchesUp && n < min(pause, time.Second)/(50*ms); n++ {
				r.host.Step()
			}
			r.Run(2 * time.Second)
			_, most, _ := r.speeds()
			below(t, name+"times its speed", most*20/raceSpeed, 1.25)
			below(t, name+"ticks from the newest waypoint to the present", math.Abs(r.sent[len(r.sent)-1].Tick-r.host.tick()), 2)
		}
	}
}

func TestAStalledOwnerDoesNotRunBackwards(t *testing.T) {
	skipIfShort(t)
	for _, curve := range []interp.Curve{interp.Linear, interp.Smooth} {
		for _, length := range []time.Duration{300 * ms, 600 * ms, 1500 * ms, 3 * time.Second} {
			for name, stall := range map[string]func(*race){
				"its link stalls":            func(r *race) { r.runBy(false).link.Stall(2 * length) },
				"it hangs and loses time":    func(r *race) { r.runBy(false).link.Pause(length) },
				"it hangs and makes up time": func(r *race) { r.runBy(true).link.Pause(length) },
			} {
				r := newRace(20, netsync.ServerConfig{Curve: curve}, netsync.ClientConfig{})
				stall(r)
				r.Run(2*length + 20*time.Second) // the end of a stall counts as jitter for a while
				name = fmt.Sprintf("%s for %v, on the %v curve: ", name, length, curve)
				below(t, name+"units backwards", r.back, 0.02)
				below(t, name+"seconds behind at the end", (r.ownerX-r.watched)/raceSpeed, 0.25)
			}
		}
	}
}

func TestASilentOwnerEndsAtItsLastPose(t *testing.T) {
	for name, c := range map[string]struct {
		protocol netsync.Protocol
		silence  func(*nettest.Connection)
		within   time.Duration
	}{
		"a frozen tab":        {netsync.Binary, func(c *nettest.Connection) { c.Freeze(time.Minute) }, 4500 * ms},
		"one with no rests":   {netsync.JSON, func(c *nettest.Connection) { c.Freeze(time.Minute) }, 2 * time.Second},
		"a broken connection": {netsync.Binary, (*nettest.Connection).Cut, 4500 * ms},
		"a dead link":         {netsync.Binary, func(c *nettest.Connection) { c.Stall(time.Minute) }, 9500 * ms},
	} {
		for _, poseRate := range []float64{20, 60} {
			r := newRace(20, netsync.ServerConfig{}, netsync.ClientConfig{Protocol: c.protocol, PoseRate: poseRate})
			r.runBy(false)
			c.silence(r.link)
			r.Run(c.within)
			below(t, name+": units from its last pose", math.Abs(r.watched-r.host.transform(r.runner).Position[0]), 0.002)
		}
	}
}

func TestAFormerOwnerSeesARespawnAsAJump(t *testing.T) {
	for _, speed := range []float64{0, 0.1} {
		for wait := range 4 {
			r := newRace(20, netsync.ServerConfig{}, netsync.ClientConfig{}).runBy(false)
			check(r.Server.SetOwner(r.runner, nil))
			jumpAt := r.host.tick() + float64(wait)
			r.host.game = func() {
				if r.host.tick() == jumpAt+1 {
					r.host.transform(r.runner).Position[1] = 100
					check(r.Server.Teleport(r.runner))
				}
				r.host.transform(r.runner).Position[0] += speed
			}
			between, y := 0, 0.0
			r.owner.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
				at, _ := r.owner.at(r.id)
				y = at[1]
				if y > 0.01 && y < 99.99 {
					between++
				}
			}))
			r.Run(time.Second)
			if between > 0 || y < 99.99 {
				t.Errorf("at speed %v, %d ticks after it was taken: it glided for %d frames, to y = %v", speed, wait, between, y)
			}
		}
	}
}

func TestAFormerOwnerSeesNoRollBackInAnyOrder(t *testing.T) {
	skipIfShort(t)
	for _, rates := range [][2]float64{{20, 20}, {60, 20}, {60, 60}, {30, 10}} {
		for _, order := range []string{"move, take", "take, move", "move, send, take"} {
			for phase := range 6 {
				r := newRace(rates[0], netsync.ServerConfig{SendRate: rates[1], Curve: interp.Curve(phase % 2)}, netsync.ClientConfig{}).runBy(false)
				at := r.host.tick() + float64(phase)
				take := func(now string) {
					if order == now && r.host.tick() == at {
						check(r.Server.SetOwner(r.runner, nil))
					}
				}
				r.host.game = func() {
					take("take, move")
					if r.Server.Owner(r.runner) == nil {
						r.host.transform(r.runner).Position[0] += raceSpeed / rates[0]
					}
					take("move, take")
				}
				r.host.AddSystem(ecs.SystemFunc(func(*ecs.Arche) { take("move, send, take") }))
				furthest, back := 0.0, 0.0
				r.owner.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
					at, _ := r.owner.at(r.id)
					furthest, back = max(furthest, at[0]), max(back, furthest-at[0])
				}))
				r.Run(2 * time.Second)
				name := fmt.Sprintf("at %v, %s, in phase %d: ", rates, order, phase)
				below(t, name+"units backwards for the former owner", back, 0.005)
				below(t, name+"units backwards for a watcher", r.back, 0.005)
				below(t, name+"entities still owned", float64(len(r.owner.client.Owned())), 0)
			}
		}
	}
}
