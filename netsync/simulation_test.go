package netsync_test

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

const defaultSeeds = 12

var (
	seeds   = flag.Uint64("seeds", defaultSeeds, "how many random worlds to simulate")
	explain = flag.Bool("explain", false, "keep a client's recording, and list its waypoints, with each difference that the simulation finds")
)

// simulation runs a chaotic game for three clients over bad links.
type simulation struct {
	*chaos
	*model
	t       *testing.T
	harness *nettest.Harness
	focus   ecs.Entity
	clients []*simulated
	joined  int
	battery battery
	// firstID is the lowest id of this round. The server has no handle for an earlier one.
	firstID uint64
	// recording, if set, is told of all that the clients draw and rewind.
	recording *recording
}

type simulated struct {
	*certainty
	link *nettest.Connection
	peer *netsync.Peer
	// shots are its inputs that the server has yet to read.
	shots []shot
	// spawned is the tick at which each id last came into its sight.
	spawned map[uint64]float64
	// slowAt is the last tick at which it was sent less than every tick.
	slowAt float64
	// slowed says that an entity has had less than the client's rate.
	slowed bool
	spotter
	// narrowest is a bandwidth that its stream does not fit in, or 0 if its link keeps its own.
	narrowest float64
	// received is its recording, with -explain.
	received bytes.Buffer
}

type shot struct {
	renderTick float64
	drawn      []sighting
}

// Each client must end equal to the server, with every event and input passed
// once and in order. On the way, what it draws must match the model and rewind.
func TestTheWholeSystemAgreesWithANaiveModel(t *testing.T) {
	var total tally
	for seed := range *seeds {
		if racetest.Enabled() && seed > 1 {
			break
		}
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { newSimulation(t, seed, &total, nil).run() })
	}
	t.Logf("%+v", total)
	// Two worlds need not have every kind.
	if !racetest.Enabled() && !total.complete() {
		t.Error("some kind of pose was never compared")
	}
}

func newSimulation(t *testing.T, seed uint64, total *tally, recorded *recording) *simulation {
	config := netsync.ServerConfig{Radius: chaosRadius, Curve: interp.Curve(seed % 2), RotationBits: 16}
	// No claim is clamped, however long its input is held up.
	config.History, config.RewindSlack = 20*time.Second, 20*time.Second
	if seed%3 == 0 {
		config.Visible = func(*netsync.Peer, ecs.Entity) bool { return true }
	}
	if seed%5 < 2 {
		config.FullRateRadius = 8
	}
	// Half the worlds have three ticks to a send.
	interval := float64(1 + seed/4%2*2)
	config.SendRate = 20
	h := &host{stage: newStage(20 * interval)}
	s := &simulation{t: t, recording: recorded, harness: must(nettest.NewHarness(h.World, &config, seed))}
	h.server = s.harness.Server
	s.chaos = newChaos(h, seed)
	s.model = newModel(s.chaos, config.Curve, interval, total)
	s.beginRound()
	h.AddSystem(ecs.SystemFunc(func(*ecs.Arche) { s.battery.step() }), ecs.SystemFunc(s.note), ecs.SystemFunc(s.poll), h.server)
	for i := range 3 {
		c := &simulated{certainty: newCertainty(&guest{stage: newStage(60)}), spawned: map[uint64]float64{}}
		link := must(nettest.ParseLink([]string{"clean", "wifi", "mobile", "lossy", "latency=0s"}[s.IntN(5)]))
		protocol := netsync.Protocol(s.IntN(2))
		if recorded != nil {
			// With small messages and no bandwidth, the size of a message does not
			// decide when it arrives. The recording then holds for any encoding.
			protocol, link.Bandwidth = netsync.Binary, 0
		} else {
			c.narrowest = [...]float64{netsync.Binary: 12e3, netsync.JSON: 150e3}[protocol]
		}
		config := netsync.ClientConfig{Protocol: protocol, PoseRate: float64(5 + 12*i)}
		if *explain {
			config.Record = &c.received
		}
		c.link = must(s.harness.Join(c.World, &config, link))
		c.client = c.link.Client
		c.AddSystem(c.client, ecs.SystemFunc(func(*ecs.Arche) { s.frame(c) }))
		s.play(c.guest)
		s.clients = append(s.clients, c)
	}
	return s
}

// beginRound starts on an empty world.
func (s *simulation) beginRound() {
	s.entities, s.always = nil, map[ecs.Entity]bool{}
	s.battery = battery{of: s.chaos, fired: s.know, booms: s.battery.booms}
	s.focus, s.firstID = s.spawn(vec{}, &netsync.Spawn{Kind: "focus"})
	s.know(s.focus, s.firstID)
	for _, p := range s.server.Peers() {
		p.SetFocus(s.focus)
	}
}

// disturb does to a client, its link or the server one of the things that really happen.
func (s *simulation) disturb(c *simulated) {
	upTo := func(most int) time.Duration { return time.Duration(s.IntN(most)) * ms }
	offRate := func(declared float64) float64 { return declared * math.Exp2(2*s.Float64()-1) * float64(s.IntN(2)) }
	// A server that hangs refuses a session that keeps connecting, which then tries later.
	reconnect := func() { _ = c.link.Reconnect() }
	switch n := s.IntN(200); {
	case n < 5:
		reconnect()
	case n < 10:
		c.link.Cut()
	case n < 15:
		c.link.Stall(upTo(2500))
	case n < 19:
		s.harness.SetStepRate(offRate(20 * s.interval))
	case n < 25:
		c.link.SetStepRate(offRate(60))
	case n == 25:
		s.harness.Pause(upTo(1500))
	case n == 26 || n == 27:
		c.link.Pause(upTo(1000))
	case n == 28 || n == 29:
		c.link.Freeze(upTo(1500))
	case n == 30 && s.IntN(2) == 0:
		s.Reset()
		s.beginRound()
	case n > 30 && n < 36:
		c.link.SetBandwidth(c.narrowest * float64(s.IntN(4)))
	case !c.client.Connected() && s.IntN(3) == 0:
		reconnect()
	}
}

func (s *simulation) run() {
	s.harness.Run(500 * ms)
	for range 120 {
		s.disturb(s.clients[s.IntN(len(s.clients))])
		s.harness.Run(100 * ms)
	}
	s.harness.SetStepRate(0)
	s.calm = true
	for _, c := range s.clients {
		c.link.SetBandwidth(0)
	}
	s.harness.Run(3 * time.Second)
	for _, c := range s.clients {
		if !c.client.Connected() {
			check(c.link.Reconnect())
		}
	}
	s.harness.Run(5 * time.Second)
	for _, c := range s.clients {
		s.conclude(c)
	}
}

// keep writes a client's recording to a file, with -explain, and says where.
func (s *simulation) keep(c *simulated) string {
	if !*explain {
		return ""
	}
	path := filepath.Join(os.TempDir(), strings.ReplaceAll(s.t.Name(), "/", "-")+".jsonl")
	check(os.WriteFile(path, c.received.Bytes(), 0o644))
	return "\nits recording is " + path
}

func (s *simulation) conclude(c *simulated) {
	if err := s.compare(c.peer, s.focus, c.guest); err != nil {
		s.t.Error(err, s.keep(c))
	}
	if c.booms != s.battery.booms {
		s.t.Errorf("peer %d heard %d of %d shells", c.peer.ID(), c.booms, s.battery.booms)
	}
	events := slices.DeleteFunc(c.listed(systems.Emitted), func(e systems.Event) bool { return len(e.Data) > 0 })
	for i, e := range events {
		if e.Name != fmt.Sprint(i+1) {
			s.t.Fatalf("peer %d got %q as event %d", c.peer.ID(), e.Name, i+1)
		}
	}
	// An owned passenger is ahead of what is drawn, so for a moment it can close a cycle.
	faults := slices.DeleteFunc(c.listed(systems.Faulted), func(e systems.Event) bool { return strings.Contains(e.Err.Error(), "cycle") })
	if len(events) != s.events || len(c.shots) > 0 || len(faults) > 0 {
		s.t.Errorf("peer %d got %d of %d events, lost %d inputs and has the faults %v", c.peer.ID(), len(events), s.events, len(c.shots), faults)
	}
}

// frame now and then sends an input, and notes what was drawn without a guess.
func (s *simulation) frame(c *simulated) {
	for _, e := range c.client.Events() {
		c.events = append(c.events, e)
		if e.Type == systems.Spawned {
			c.spawned[e.ID] = e.Tick
			if e.Name == "" {
				s.t.Fatalf("peer %d spawned entity %d at tick %v with no kind%s", c.peer.ID(), e.ID, e.Tick, s.keep(c))
			}
		}
		// The client takes an entity over in the frame after it has drawn the grant's tick.
		if last := len(c.shots) - 1; e.Type == systems.Granted && last >= 0 && c.shots[last].renderTick == e.Tick {
			c.shots[last].drawn = slices.DeleteFunc(c.shots[last].drawn, func(s sighting) bool { return s.chain[0] == e.ID })
		}
	}
	tick, ok := c.client.RenderTick()
	landed, err := c.spot(c)
	s.total.landed += landed
	if err != nil {
		s.t.Fatalf("peer %d at render tick %v: %v%s", c.peer.ID(), tick, err, s.keep(c))
	}
	c.note(tick)
	if ok && s.recording != nil {
		s.recording.frame(s, c, tick)
	}
	if !ok || s.calm || s.IntN(6) > 0 || c.client.Stats().Tick <= tick {
		return
	}
	if _, err := c.client.Input(nil); err == nil {
		c.shots = append(c.shots, shot{tick, c.sightings()})
	}
}

func (s *simulation) poll(*ecs.Arche) {
	if s.recording != nil {
		s.recording.note(s)
	}
	for _, m := range s.server.Poll() {
		switch m.Type {
		case netsync.Joined:
			s.clients[s.joined].peer = m.Peer
			m.Peer.SetFocus(s.focus)
			s.joined++
		case netsync.Left:
			s.t.Fatalf("peer %d left: %s", m.Peer.ID(), m.Name)
		case netsync.Input:
			c := s.clients[slices.IndexFunc(s.clients, func(c *simulated) bool { return c.peer == m.Peer })]
			if len(c.shots) == 0 || c.shots[0].renderTick != m.RenderTick {
				s.t.Fatalf("peer %d's input at render tick %v is out of order", m.Peer.ID(), m.RenderTick)
			}
			view := m.Peer.Rewind(m.RenderTick)
			if s.recording != nil {
				s.recording.view(s, c, view)
			}
			if err := s.judge(c, view, slices.DeleteFunc(c.shots[0].drawn, func(d sighting) bool { return d.chain[0] < s.firstID })); err != nil {
				s.t.Fatalf("peer %d at render tick %v: %v%s", m.Peer.ID(), m.RenderTick, err, s.keep(c))
			}
			c.shots = c.shots[1:]
		}
	}
	for _, c := range s.clients {
		stats := c.peer.Stats()
		if stats.SendRate < 20 {
			c.slowAt = max(c.slowAt, s.tick())
		}
		if stats.Slowed > 0 || stats.Bandwidth > 0 {
			c.slowAt = s.tick() + 8*11*s.interval // the longest lag takes that long to ease off
			c.slowed = true
		}
	}
}
