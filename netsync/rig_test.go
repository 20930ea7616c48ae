package netsync_test

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-gl/mathgl/mgl64"
	"go.uber.org/goleak"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	ms = time.Millisecond
	// The server steps at 20 Hz and clients at 60 Hz, on a beat of 300 Hz.
	beatsPerSecond, beatsPerTick, beatsPerFrame = 300, 15, 5
)

type vec = mgl64.Vec3

func must[T any](v T, err error) T {
	check(err)
	return v
}

// skipIfShort is for a long test with one goroutine, in which the race detector has nothing to find.
func skipIfShort(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long")
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// stage is a world, with the shorthands that tests need.
type stage struct {
	*ecs.World
	// game, if set, runs before netsync's system in each step.
	game func()
	// Looking these up for each entity would be most of what a simulation does.
	transformID, containerID, stateID ecs.ID
}

func newStage(rate float64) *stage {
	s := &stage{World: ecs.NewWorld(rate)}
	s.transformID, s.containerID = ecs.ComponentID[components.Transform](s.Arche), ecs.ComponentID[components.Container](s.Arche)
	s.stateID = ecs.ComponentID[components.InterpolationComponent](s.Arche)
	s.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		if s.game != nil {
			s.game()
		}
	}))
	return s
}

func (s *stage) tick() float64 { return float64(ecs.TimeOf(s.Arche).Tick) }

func (s *stage) transform(e ecs.Entity) *components.Transform {
	return (*components.Transform)(s.Get(e, s.transformID))
}

func (s *stage) container(e ecs.Entity) *components.Container {
	return (*components.Container)(s.Get(e, s.containerID))
}

func (s *stage) state(e ecs.Entity) interp.State {
	if c := (*components.InterpolationComponent)(s.Get(e, s.stateID)); c != nil {
		return c.State
	}
	return interp.Hidden
}

// host is a server in its world.
type host struct {
	*stage
	server *netsync.Server
	// mail is all that the server has polled.
	mail []netsync.Message
	// heard, if set, is given each message as it is polled.
	heard func(netsync.Message)
}

func newHost(config netsync.ServerConfig) *host {
	h := &host{stage: newStage(20)}
	h.server = must(netsync.NewServer(h.World, &config))
	h.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		for _, m := range h.server.Poll() {
			h.mail = append(h.mail, m)
			if h.heard != nil {
				h.heard(m)
			}
		}
	}), h.server)
	return h
}

func (h *host) spawn(at vec, spawn *netsync.Spawn) (ecs.Entity, uint64) {
	e := h.NewEntity(ecs.ComponentID[components.Transform](h.Arche))
	*h.transform(e) = components.Transform{Position: at, Rotation: mgl64.QuatIdent(), Scale: vec{1, 1, 1}}
	return e, must(h.server.Replicate(e, spawn))
}

func (h *host) messages(t netsync.MessageType) (list []netsync.Message) {
	for _, m := range h.mail {
		if m.Type == t {
			list = append(list, m)
		}
	}
	return list
}

// guest is a client in its world.
type guest struct {
	*stage
	client *netsync.Client
	// events is all that the client has listed.
	events []systems.Event
	// drawn, if set, runs after each frame that has a render tick.
	drawn func(renderTick float64)
}

func newGuest(config netsync.ClientConfig) *guest {
	g := &guest{stage: newStage(60)}
	g.client = must(netsync.NewClient(g.World, &config))
	g.AddSystem(g.client, ecs.SystemFunc(func(*ecs.Arche) {
		g.events = append(g.events, g.client.Events()...)
		if tick, ok := g.client.RenderTick(); ok && g.drawn != nil {
			g.drawn(tick)
		}
	}))
	return g
}

func (g *guest) at(id uint64) (vec, bool) {
	if e, ok := g.client.Entity(id); ok && g.transform(e) != nil {
		return g.transform(e).Position, true
	}
	return vec{}, false
}

func (g *guest) sees(id uint64) bool {
	_, ok := g.client.Entity(id)
	return ok
}

func (g *guest) listed(t systems.EventType) (list []systems.Event) {
	for _, e := range g.events {
		if e.Type == t {
			list = append(list, e)
		}
	}
	return list
}

// walk has the client move its player along x.
func (g *guest) walk(speed float64) {
	g.game = func() {
		if e, ok := g.client.Player(); ok {
			g.transform(e).Position[0] += speed / 60
		}
	}
}

// rig steps a server and its clients in virtual time. Under [bothTransports] it
// joins them once by lines and once by websockets.
type rig struct {
	// paused has the server updated, and its world not stepped.
	paused bool
	*host
	network *network // nil for lines
	t       testing.TB
	beat    int
	now     time.Time
	random  *rand.Rand
	players []*player
}

type player struct {
	*guest
	rig      *rig
	up, down pipe
	// frozen stops its world, as a debugger would.
	frozen bool
	phase  int
}

// end is a [netsync.Line], or one side of a connection's bytes.
type end interface {
	Take() (netsync.Packet, bool)
	Put(netsync.Packet, time.Time) bool
}

// pipe carries packets one way, in order.
type pipe struct {
	from, to        end
	latency, jitter time.Duration
	// stalled holds everything back.
	stalled bool
	flying  []flight
	// tap, if set, sees each packet as it leaves.
	tap func(netsync.Packet)
}

type flight struct {
	netsync.Packet
	at time.Time
}

func newRig(t testing.TB, config netsync.ServerConfig) *rig {
	r := &rig{t: t, now: time.Unix(1e9, 0), random: rand.New(rand.NewPCG(1, 2))}
	if strings.HasSuffix(t.Name(), "/websocket") {
		r.host = newHost(config)
		r.network = newNetwork(t, r.server)
		t.Cleanup(r.Close)
		return r
	}
	config.Now = r.clock
	r.host = newHost(config)
	return r
}

func (r *rig) clock() time.Time { return r.now }

func (r *rig) join(config netsync.ClientConfig, latency, jitter time.Duration) *player {
	p := &player{rig: r, phase: len(r.players) % beatsPerFrame}
	p.up.latency, p.up.jitter, p.down.latency, p.down.jitter = latency, jitter, latency, jitter
	r.players = append(r.players, p)
	if r.network != nil {
		p.dial(config)
		return p
	}
	config.Now = r.clock
	p.guest = newGuest(config)
	p.connect()
	return p
}

func (r *rig) joinClean() *player { return r.join(netsync.ClientConfig{}, 0, 0) }

// connect does nothing over websockets, where the client does it by itself.
func (p *player) connect() {
	if p.rig.network != nil {
		return
	}
	near, hello := p.client.Connect()
	far := must(p.rig.server.Accept(hello))
	p.up.from, p.up.to, p.up.flying = near, far, nil
	p.down.from, p.down.to, p.down.flying = far, near, nil
}

// cut breaks the link, and loses what was in flight.
func (p *player) cut() {
	for _, way := range []*pipe{&p.up, &p.down} {
		way.to.Put(netsync.Packet{Type: netsync.ClosePacket, Code: 1006}, p.rig.now)
		way.flying = nil
	}
}

// peer returns the server's side of the i'th client to join.
func (h *host) peer(i int) *netsync.Peer { return h.messages(netsync.Joined)[i].Peer }

func (r *rig) run(d time.Duration) {
	for end := r.beat + int(d*beatsPerSecond/time.Second); r.beat < end; r.beat++ {
		r.now = time.Unix(1e9, 0).Add(time.Duration(r.beat) * time.Second / beatsPerSecond)
		switch {
		case r.beat%beatsPerTick != 0:
		case r.paused:
			r.server.Update(r.Arche)
		default:
			r.Step()
		}
		for _, p := range r.players {
			p.down.carry(r)
			if r.beat%beatsPerFrame == p.phase && !p.frozen {
				p.Step()
			}
			p.up.carry(r)
		}
		if r.network != nil {
			time.Sleep(time.Duration(r.beat+1)*time.Second/beatsPerSecond - time.Duration(r.beat)*time.Second/beatsPerSecond)
			synctest.Wait()
		}
	}
}

func (p *pipe) carry(r *rig) {
	if p.from == nil {
		return
	}
	for packet, ok := p.from.Take(); ok; packet, ok = p.from.Take() {
		packet.Data = bytes.Clone(packet.Data)
		if p.tap != nil {
			p.tap(packet)
		}
		p.flying = append(p.flying, flight{packet, r.now.Add(p.latency + time.Duration(r.random.Float64()*float64(p.jitter)))})
	}
	for !p.stalled && len(p.flying) > 0 && !p.flying[0].at.After(r.now) && p.to.Put(p.flying[0].Packet, r.now) {
		p.flying = p.flying[1:]
	}
}

func near(t testing.TB, what string, got, want vec, within float64) {
	t.Helper()
	if !(got.Sub(want).Len() <= within) {
		t.Fatalf("%s is at %v, want %v within %v", what, got, want, within)
	}
}

// steps notes the least and the greatest move along x from frame to frame.
type steps struct {
	least, most float64
	count       int
	last        float64
}

func (g *guest) watch(id uint64) *steps {
	s := &steps{}
	g.drawn = func(float64) {
		if at, ok := g.at(id); ok {
			if step := at[0] - s.last; s.count == 1 {
				s.least, s.most = step, step
			} else {
				s.least, s.most = min(s.least, step), max(s.most, step)
			}
			s.last = at[0]
			s.count++
		}
	}
	return s
}

func (s *steps) within(t testing.TB, what string, least, most float64) {
	t.Helper()
	if s.count < 10 || s.least < least || s.most > most {
		t.Errorf("%s: %d frames moved by %.4f to %.4f, want %.4f to %.4f", what, s.count, s.least, s.most, least, most)
	}
}

func bothProtocols(t *testing.T, test func(*testing.T, netsync.Protocol)) {
	for protocol, name := range []string{netsync.Binary: "binary", netsync.JSON: "json"} {
		t.Run(name, func(t *testing.T) {
			bothTransports(t, func(t *testing.T) { test(t, netsync.Protocol(protocol)) })
		})
	}
}

func bothTransports(t *testing.T, test func(*testing.T)) {
	if !racetest.Enabled() {
		t.Run("line", test)
	}
	t.Run("websocket", func(t *testing.T) { racetest.Bubble(t, test) })
}
