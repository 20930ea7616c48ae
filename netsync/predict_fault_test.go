package netsync_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func TestAnOutageLeavesThePlayerIdleAndEndsWithOneResync(t *testing.T) {
	outages := map[string]func(*hand, time.Duration){
		"stall":  func(h *hand, d time.Duration) { h.Stall(d) },
		"freeze": func(h *hand, d time.Duration) { h.Freeze(d) },
		"pause":  func(h *hand, d time.Duration) { h.Pause(d) },
		"cut": func(h *hand, d time.Duration) {
			h.Cut()
			h.sea.run(d)
			check(h.Reconnect())
		},
		"server's pause": func(h *hand, d time.Duration) { h.sea.Pause(d) },
	}
	for name, begin := range outages {
		for _, length := range []time.Duration{200 * ms, 600 * ms, 1500 * ms, 3 * time.Second, 10 * time.Second} {
			s := newSea(t, netsync.ServerConfig{}, vec{}, 19)
			s.ashore = true
			h := s.join(linkNamed("wifi"), 60, nil)
			h.orders.Move[0] = 1
			s.run(3 * time.Second)
			x, longest := ecs.Get[components.Transform](s.Arche, s.sailors[0]).Position[0], 0.0
			s.game = func() {
				now := ecs.Get[components.Transform](s.Arche, s.sailors[0]).Position[0]
				x, longest = now, max(longest, now-x)
			}
			begin(h, length)
			s.run(length + 3*time.Second)
			allowed, most := uint64(1), 1.0
			if length < time.Second {
				allowed, most = 0, sailorSpeed*(length.Seconds()+0.25)
			}
			if name == "server's pause" {
				most = sailorSpeed * 2.1 // those commands were on time
			}
			if h.told > allowed || uint64(h.causes["stall"]) != h.told || longest > most || h.Client.Err() != nil {
				t.Errorf("a %s of %v gives %v, and a move of %.2f in one tick", name, length, h.causes, longest)
			}
			before := x
			s.run(time.Second)
			if math.Abs(x-before-sailorSpeed) > 0.5 || math.Abs(h.place(h.me())[0]-x) > 1 {
				t.Errorf("after a %s of %v it walks at %v, and is drawn at %v for %v", name, length, x-before, h.place(h.me())[0], x)
			}
		}
	}
}

func TestLoopsOffTheirRateDoNotChangeAPlayersSpeed(t *testing.T) {
	for _, rate := range []float64{10, 16, 27, 40} {
		s := newSea(t, netsync.ServerConfig{}, vec{}, 20)
		p := s.join(linkNamed("wifi"), 60, nil).hop()
		s.run(time.Second)
		s.SetStepRate(rate)
		p.SetStepRate(rate * 2.3)
		before := s.Server.Stats().Commands
		s.run(20 * time.Second)
		if commands := s.Server.Stats().Commands - before; commands < 1190 || commands > 1210 {
			t.Errorf("at %v ticks a second, 20 s have %d commands", rate, commands)
		}
		p.faultless()
	}
}

// cheat is a client that writes its own commands, as JSON lines.
type cheat struct {
	sea  *sea
	line *netsync.Line
	// These are from the last state and snapshot.
	command int
	tick    float64
}

func (s *sea) cheat() *cheat {
	c := &cheat{sea: s, line: must(s.Server.Accept(netsync.Hello{Protocol: netsync.JSON, Address: "127.0.0.1"}))}
	c.say(`{"type":"playback","features":["prediction"]}`)
	c.wait(500 * ms)
	return c
}

func (c *cheat) say(format string, args ...any) {
	c.line.Put(netsync.Packet{Type: netsync.TextPacket, Data: fmt.Appendf(nil, format, args...)}, c.sea.Now())
}

// wait returns the reason why the server has closed the connection, if it has.
func (c *cheat) wait(d time.Duration) (closed string) {
	for ; d > 0; d -= 50 * ms {
		c.sea.run(50 * ms)
		for p, ok := c.line.Take(); ok; p, ok = c.line.Take() {
			switch p.Type {
			case netsync.PingPacket:
				c.line.Put(netsync.Packet{Type: netsync.PongPacket, Data: p.Data}, c.sea.Now())
			case netsync.ClosePacket:
				closed = string(p.Data)
			default:
				c.read(p.Data)
			}
		}
	}
	return closed
}

func (c *cheat) read(message []byte) {
	for line := range bytes.Lines(message) {
		var m struct {
			Type    string
			Command int
			Tick    float64
		}
		check(json.Unmarshal(line, &m))
		switch m.Type {
		case "state":
			c.command = m.Command
		case "tick":
			c.tick = m.Tick
		}
	}
}

const commandLine = `{"type":"command","command":%d,"render_tick":%v,"horizon":%v,"inputs":[%s]}`

func TestCommandsThatComeTooFastGainNothing(t *testing.T) {
	for _, perTick := range []int{4, 6, 12} {
		s := newSea(t, netsync.ServerConfig{}, vec{}, 21)
		s.ashore = true
		c := s.cheat()
		for range 400 {
			for n := range perTick {
				c.say(commandLine, c.command+1+n, c.tick, c.tick, "[1,0,100]")
			}
			c.wait(50 * ms)
		}
		// It has been 20.5 s since the sailor was made.
		walked := ecs.Get[components.Transform](s.Arche, s.sailors[0]).Position[0] / sailorSpeed
		if walked > 20.5+0.12 || walked < 19 || s.Server.Stats().DroppedCommands == 0 {
			t.Errorf("at %d commands a tick it has walked for %v s", perTick, walked)
		}
	}
}

func TestForgedStampsReachNoFurtherThanTheGrace(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 22)
	c := s.cheat()
	c.wait(5 * time.Second)
	last := 0.0
	for n, claim := range [][2]float64{{0, 0}, {-30, 0}, {-1000, -1000}, {-20, 0}, {-2, 0}, {-20, -20}, {1e9, 1e9}} {
		c.say(commandLine, c.command+33+max(1-n, 0)*20, c.tick+claim[0], c.tick+claim[1], "[1,4,1]")
		c.wait(50 * ms)
		used := s.polled(netsync.StepEmitted)[n].RenderTick
		// The grace, a quarter of a second, the delay of two ticks that is assumed, and the tick that has passed.
		if used < c.tick-28 || used < last-1 || used > c.tick+20 {
			t.Errorf("at tick %v, the claim %v was run at %v, after one at %v", c.tick, claim, used, last)
		}
		last = used
		c.wait(500 * ms)
	}
}

func TestAnInputThatDoesNotFitItsTypeClosesTheConnection(t *testing.T) {
	for _, input := range []string{"[1,3,2]", "[1,5,0]", "[1,0,9007199254740991]", "[1,0,0.5]", "[2,0,0],[1,0,0]"} {
		s := newSea(t, netsync.ServerConfig{}, vec{}, 23)
		c := s.cheat()
		c.say(commandLine, c.command+1, c.tick, c.tick, input)
		if reason := c.wait(200 * ms); !strings.Contains(reason, "input") || s.Server.Stats().Commands > 0 {
			t.Errorf("%s closes it with %q", input, reason)
		}
	}
}

func TestAStepThatIsNotPureIsReportedAtBothEndsWithItsField(t *testing.T) {
	type gambler struct{ Steady, Purse int }
	calls := 0
	step := func(_ *netsync.Step, g *gambler, _ orders) {
		calls++
		g.Steady, g.Purse = g.Steady+1, calls
	}
	s := newSea(t, netsync.ServerConfig{}, vec{}, 24)
	check(netsync.Simulate(s.Server, step))
	var recording bytes.Buffer
	h := s.joinBare(linkNamed("clean"), 60, &netsync.ClientConfig{Record: &recording})
	check(netsync.Predict(h.Client, step))
	check(netsync.Predict(h.Client, stepSailor))
	s.run(time.Second)
	ecs.Set(s.Arche, s.ship, gambler{})
	check(s.Server.SetController(s.ship, s.Server.Peers()[0]))
	s.run(3 * time.Second)
	if got := h.Client.Stats().LastMisprediction; got.Cause != "impure" || got.Field != "gambler.Purse" || h.Client.Stats().Unexplained == 0 {
		t.Errorf("the client says: %v", got)
	}
	if log := s.log.String(); strings.Count(log, "not pure") != 1 || !strings.Contains(log, "gambler.Purse") {
		t.Errorf("the server says: %s", log)
	}
	if text := recording.String(); !strings.Contains(text, `"version":2`) || !strings.Contains(text, `"field":"gambler.Purse"`) {
		t.Error("the recording does not say so")
	}
}

func TestAStepThatDiffersFromTheServersIsUnknown(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 25)
	h := s.joinBare(linkNamed("clean"), 60, nil)
	check(netsync.Predict(h.Client, func(step *netsync.Step, state *sailor, in orders) {
		stepSailor(step, state, in)
		step.Body.Position[1] += 0.001
	}))
	s.run(time.Second)
	if h.Client.Stats().LastMisprediction.Cause != "unknown" {
		t.Errorf("the client says: %v", h.Client.Stats().LastMisprediction)
	}
}

func TestAStepThatMakesNonsenseIsReportedAndKeepsItsBody(t *testing.T) {
	for want, spoil := range map[string]func(*netsync.Step){
		"Body.Velocity[1]": func(step *netsync.Step) { step.Body.Velocity[1] = math.NaN() },
		"use Board":        func(step *netsync.Step) { step.Body.Container = step.ID },
		"the most is 1024": func(step *netsync.Step) { step.Emit("", make([]byte, 2000)) },
		"not finite":       func(step *netsync.Step) { step.Spawn(netsync.Projectile{Position: vec{math.Inf(1)}}) },
	} {
		s := newSea(t, netsync.ServerConfig{}, vec{}, 26)
		h := s.join(linkNamed("clean"), 60, nil)
		step := func(step *netsync.Step, _ *sniper, _ orders) { spoil(step) }
		check(netsync.Simulate(s.Server, step))
		check(netsync.Predict(h.Client, step))
		s.run(time.Second)
		ecs.Set(s.Arche, s.ship, sniper{})
		check(s.Server.SetController(s.ship, s.Server.Peers()[0]))
		s.run(2 * time.Second)
		faults := h.listed(systems.Faulted, "")
		if len(faults) != 1 || !strings.Contains(faults[0].Err.Error(), want) || strings.Count(s.log.String(), want) != 1 || h.told > 0 {
			t.Errorf("for %q the client lists %v, and the server logs %s", want, faults, &s.log)
		}
	}
}
