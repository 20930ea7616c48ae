package mesh_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"
	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

const (
	framesPerTick = 3
	frameTime     = time.Second / (tickRate * framesPerTick)
	walkSpeed     = 4.0
)

type (
	walker struct{ Shots int32 }
	keys   struct {
		X     float64
		Shoot bool `net:"press"`
	}
)

// stepWalker walks along x, or along a ship's deck. A shot says where the ship is, so it depends on the view.
func stepWalker(step *netsync.Step, w *walker, in keys) {
	step.Body.Position[0] += in.X * walkSpeed * step.Seconds
	for ship := range step.All("ship") {
		step.Body.Position[2] = ship.Transform.Position[1] / 16
	}
	if in.Shoot {
		w.Shots++
		step.Emit("shot", strconv.AppendInt(nil, int64(w.Shots), 10))
	}
}

// border is two workers that take each other's clients. A beacon on each side emits a count at every tick.
type border struct {
	*rig
	network *network
	hosts   [2]*host
	players []*player
	tabs    []*tab
	// mail is all that the games have polled, with the region of each.
	mail    []letter
	beacons [2]uint64
	// seat gives a client that joins its entity.
	seat func(n *node, peer *netsync.Peer)
}

type letter struct {
	netsync.Message
	region int
}

var hostNames = [2]string{"west", "east"}

func newBorder(t *testing.T, latencies [2]time.Duration) *border {
	b := &border{network: newNetwork(t), rig: newRig(t, mesh.Config{Grid: pair, Reach: 40, SaveEvery: time.Second}, nil)}
	b.config.Server = netsync.ServerConfig{Now: virtual(&b.network.now), Spread: interp.Off}
	b.config.Server.Authenticate = func(r *http.Request) (string, error) {
		return r.Header.Get("Authorization") + r.URL.Query().Get("token"), nil
	}
	for region, name := range hostNames {
		b.config.Address = "ws://" + name + "/ws"
		n := b.join(region)
		n.sendComponents()
		check(netsync.Simulate(n.worker.Server(), stepWalker))
		b.hosts[region] = b.network.serve(name, n.worker.Server())
		b.hosts[region].latency = latencies[region]
		beacon, id := n.spawn(orbit{Center: vec{float64(20*region - 10), 0, 0}, Radius: 3, Turn: 0.1}, ecs.Entity{}, nil)
		b.beacons[region] = id
		n.game = func() {
			check(n.worker.Emit(beacon, "count", strconv.AppendInt(nil, int64(n.orbits[beacon].Steps), 10)))
			b.poll(region, n)
		}
	}
	t.Cleanup(b.network.close)
	return b
}

func (b *border) poll(region int, n *node) {
	for _, m := range n.worker.Server().Poll() {
		switch b.mail = append(b.mail, letter{m, region}); m.Type {
		case netsync.Joined:
			b.seat(n, m.Peer)
		case netsync.Input:
			if !m.Entity.IsZero() && n.Has(m.Entity, ecs.ComponentID[components.InterpolationComponent](n.Arche)) {
				b.Errorf("the input %s came for a ghost", m.Data)
			}
			check(errors.Join(m.Peer.Reply("answer", m.Data)))
		}
	}
}

func (b *border) letters(t netsync.MessageType) (list []letter) {
	for _, l := range b.mail {
		if l.Type == t {
			list = append(list, l)
		}
	}
	return list
}

// avatar spawns a player's entity with a private component, in the world or in a container.
func avatar(n *node, at vec, container ecs.Entity) ecs.Entity {
	e, _ := n.spawn(orbit{Center: at}, container, &netsync.Spawn{Kind: "avatar"})
	delete(n.orbits, e)
	ecs.Set(n.Arche, e, secret{Code: 42})
	return e
}

func controlled(at vec) func(*node, *netsync.Peer) {
	return func(n *node, peer *netsync.Peer) {
		e := avatar(n, at, ecs.Entity{})
		ecs.Set(n.Arche, e, walker{})
		check(n.worker.Server().SetController(e, peer))
	}
}

// witness is all that a client has listed, and how many inputs it has sent.
type witness struct {
	events []systems.Event
	inputs int
}

type player struct {
	*ecs.World
	witness
	client *netsync.Client
	// act runs before each frame in which it has its player, and drawn after each frame.
	act   func(e ecs.Entity)
	drawn func()
}

func (b *border) connect(region int, protocol netsync.Protocol) *player {
	p := &player{World: ecs.NewWorld(tickRate * framesPerTick)}
	p.client = must(netsync.NewClient(p.World, &netsync.ClientConfig{
		Protocol: protocol, Token: fmt.Sprint("player-", len(b.players)), Now: virtual(&b.network.now),
		Dialer: &websocket.Dialer{NetDialContext: b.network.dial}, Playback: netsync.Playback{Clock: interp.ClockConfig{Delay: interp.Fixed}},
	}))
	check(errors.Join(netsync.Predict(p.client, stepWalker), netsync.ReceiveComponent[secret](p.client, nil)))
	p.AddSystem(p.client)
	dialled := make(chan error, 1)
	go func() { dialled <- p.client.Dial(context.Background(), "ws://"+hostNames[region]+"/ws") }()
	for len(dialled) == 0 {
		b.play(1)
	}
	check(<-dialled)
	b.Cleanup(func() {
		b.network.close()
		p.Close()
	})
	b.players = append(b.players, p)
	return p
}

func (b *border) play(ticks int) {
	for range ticks {
		b.run(1)
		for range framesPerTick {
			b.network.pass(0)
			for _, p := range b.players {
				p.frame()
			}
			for _, t := range b.tabs {
				t.frame()
			}
			b.network.pass(0)
			b.network.pass(frameTime)
		}
	}
}

// playUntil is for what takes real time too, as a client's backoff does.
func (b *border) playUntil(what string, done func() bool) {
	b.Helper()
	await(b, what, func() bool {
		b.play(1)
		return done()
	})
}

func (p *player) frame() {
	if e, ok := p.client.Player(); ok && p.act != nil {
		p.act(e)
	}
	p.Step()
	for _, event := range p.client.Events() {
		event.Data = slices.Clone(event.Data)
		p.events = append(p.events, event)
	}
	if p.drawn != nil {
		p.drawn()
	}
}

// input sends the next number.
func (p *player) input() {
	p.inputs++
	must(p.client.Input(strconv.AppendInt(nil, int64(p.inputs), 10)))
}

// counts returns the numbers in the events of a name, about an entity or about none.
func (p *witness) counts(name string, id uint64) (numbers []int) {
	for _, e := range p.events {
		if e.Type == systems.Emitted && e.Name == name && e.ID == id {
			numbers = append(numbers, must(strconv.Atoi(string(e.Data))))
		}
	}
	return numbers
}

func (p *witness) listed(t systems.EventType) (count int) {
	for _, e := range p.events {
		if e.Type == t {
			count++
		}
	}
	return count
}

func inARow(t testing.TB, what string, numbers []int, least int) {
	t.Helper()
	for n := 1; n < len(numbers); n++ {
		if numbers[n] != numbers[n-1]+1 {
			t.Fatalf("%s are not each there once, in order: %v", what, numbers[max(n-5, 0):min(n+5, len(numbers))])
		}
	}
	if len(numbers) < least {
		t.Errorf("there are %d of %s, want %d at least", len(numbers), what, least)
	}
}

// pace notes the least and the greatest speed at which a client draws an entity, in its container if it has one.
type pace struct{ least, most float64 }

func (p *player) pace(id uint64) *pace {
	return paceOf(&p.drawn, func() vec {
		e, _ := p.client.Entity(id)
		if seat := ecs.Get[components.Container](p.Arche, e); seat != nil && !seat.Entity.IsZero() {
			return seat.Local.Position
		}
		return transformOf(p.World, e).Position
	})
}

// paceOf adds to what runs after each frame.
func paceOf(drawn *func(), place func() vec) *pace {
	speeds, before, last := &pace{math.Inf(1), 0}, *drawn, (*vec)(nil)
	*drawn = func() {
		if before != nil {
			before()
		}
		at := place()
		if at[2] = 0; last != nil {
			speed := at.Sub(*last).Len() / frameTime.Seconds()
			speeds.least, speeds.most = min(speeds.least, speed), max(speeds.most, speed)
		}
		last = &at
	}
	return speeds
}

func (s *pace) within(t testing.TB, what string, speed, share float64) {
	t.Helper()
	if s.least < speed*(1-share) || s.most > speed*(1+share) {
		t.Errorf("%s is drawn at %.2f to %.2f units a second, and goes at %v", what, s.least, s.most, speed)
	}
}

// checkUnbroken holds a player to all that a move must keep.
func (b *border) checkUnbroken(p *player, moves, entities int) {
	b.Helper()
	p.act, p.drawn = nil, nil
	b.play(tickRate)
	if stats := p.client.Stats(); int(stats.Moves) != moves || p.client.Err() != nil {
		b.Fatalf("it has moved %d times, want %d: %v", stats.Moves, moves, p.client.Err())
	}
	b.checkWitness(&p.witness, moves, entities)
}

func (b *border) checkWitness(p *witness, moves, entities int) {
	b.Helper()
	if arrivals := b.letters(netsync.Arrived); len(arrivals) != moves || len(b.letters(netsync.Departed)) != moves {
		b.Fatalf("it has arrived %d times, want %d", len(arrivals), moves)
	}
	for _, l := range b.letters(netsync.Arrived) {
		if first := b.letters(netsync.Joined)[0].Peer; l.Peer.ID() != first.ID() || l.Peer.Identity() != first.Identity() || l.Entity.IsZero() {
			b.Errorf("peer %d has arrived as %d, %q, with %v", first.ID(), l.Peer.ID(), l.Peer.Identity(), l.Entity)
		}
	}
	if len(b.letters(netsync.Joined)) != len(b.players)+len(b.tabs) || len(b.letters(netsync.Left)) != 0 {
		b.Error("it has joined again, or left")
	}
	if p.listed(systems.Spawned) != entities || p.listed(systems.Despawned)+p.listed(systems.Revoked)+p.listed(systems.Faulted) != 0 {
		b.Errorf("it has listed %d spawns of %d entities, %d despawns and %d losses", p.listed(systems.Spawned), entities, p.listed(systems.Despawned), p.listed(systems.Revoked))
	}
	var inputs []int
	for _, l := range b.letters(netsync.Input) {
		inputs = append(inputs, must(strconv.Atoi(string(l.Data))))
	}
	inARow(b, "the inputs", inputs, p.inputs)
	inARow(b, "the replies", slices.Sorted(slices.Values(p.counts("answer", 0))), p.inputs)
	for _, beacon := range b.beacons {
		inARow(b, "a beacon's events", p.counts("count", beacon), 3*tickRate)
	}
}

var links = map[string][2]time.Duration{
	"near": {}, "far": {60 * time.Millisecond, 60 * time.Millisecond}, "uneven": {20 * time.Millisecond, 50 * time.Millisecond},
}

func onEveryLink(t *testing.T, test func(*testing.T, *border, netsync.Protocol)) {
	for name, latencies := range links {
		t.Run(name, func(t *testing.T) { test(t, newBorder(t, latencies), netsync.Binary) })
	}
	t.Run("json", func(t *testing.T) { test(t, newBorder(t, links["far"]), netsync.JSON) })
}

func TestAPredictedPlayerWalksAcrossAndBack(t *testing.T) {
	onEveryLink(t, func(t *testing.T, b *border, protocol netsync.Protocol) {
		b.nodes[0].spawn(orbit{Center: vec{-8, 0, 0}, Radius: 4, Turn: 0.05}, ecs.Entity{}, &netsync.Spawn{Kind: "ship"})
		b.seat = controlled(vec{-10, 0, 0})
		p := b.connect(0, protocol)
		b.play(10)
		b.seat = func(*node, *netsync.Peer) {}
		watcher := b.connect(1, netsync.Binary)
		b.play(tickRate)

		direction, shots := 1.0, 0
		p.act = func(e ecs.Entity) {
			shoot := p.inputs%4 == 0
			if p.input(); shoot {
				shots++
			}
			check(netsync.SetInput(p.client, e, keys{X: direction, Shoot: shoot}))
			if ecs.Get[secret](p.Arche, e) == nil {
				t.Fatal("it has lost its private component")
			}
		}
		me, _ := p.client.Player()
		id, _ := p.client.ID(me)
		for _, direction = range []float64{1, -1} {
			p.drawn, watcher.drawn = nil, nil
			b.play(tickRate)
			own, seen, beacon := p.pace(id), watcher.pace(id), p.pace(b.beacons[1])
			b.play(4 * tickRate)
			own.within(t, "the player", walkSpeed, 0.01)
			seen.within(t, "the player, to another", walkSpeed, 0.2)
			beacon.within(t, "a beacon", 6, 0.15)
		}
		b.checkUnbroken(p, 2, 4)

		stats := p.client.Stats()
		if stats.Mispredictions != 0 || stats.Reconnects != 0 || p.listed(systems.Granted) != 1 {
			t.Errorf("it was granted its player %d times, and has %+v", p.listed(systems.Granted), stats)
		}
		if state := componentAt[walker](b.nodes[0], id); int(state.Shots) != shots {
			t.Errorf("it shot %d times, and its state has %d", shots, state.Shots)
		}
		inARow(t, "its own shots", p.counts("shot", id), shots)
		inARow(t, "its shots, to another", watcher.counts("shot", id), shots)
		if e, _ := watcher.client.Entity(id); ecs.Get[secret](watcher.Arche, e) != nil {
			t.Error("another has its private component")
		}
	})
}

func TestAnOwnerCrossesAboardAShipWithAllThatItHas(t *testing.T) {
	onEveryLink(t, func(t *testing.T, b *border, protocol netsync.Protocol) {
		ship, _ := b.nodes[0].spawn(orbit{Radius: 12, Angle: -2.8, Turn: 0.02}, ecs.Entity{}, nil)
		var crew, pet ecs.Entity
		b.seat = func(n *node, peer *netsync.Peer) {
			crew, pet = avatar(n, vec{}, ship), avatar(n, vec{-15, 0, 0}, ecs.Entity{})
			check(errors.Join(n.worker.Server().SetOwner(crew, peer), n.worker.Server().SetOwner(pet, peer)))
		}
		p := b.connect(0, protocol)
		b.play(10)
		b.seat = func(*node, *netsync.Peer) {}
		watcher, id, petID := b.connect(0, netsync.Binary), b.nodes[0].id(crew), b.nodes[0].id(pet)
		p.act = func(e ecs.Entity) {
			p.input()
			ecs.Get[components.Container](p.Arche, e).Local.Position[1] += frameTime.Seconds()
		}
		b.play(tickRate)
		own, seen := p.pace(id), watcher.pace(id)
		b.play(5 * tickRate)
		own.within(t, "the player", 1, 1e-6)
		seen.within(t, "the player, to another", 1, 0.25)
		b.checkUnbroken(p, 1, 5)

		east := b.nodes[1]
		if peer := east.worker.Server().Owner(east.entity(id)); peer == nil || east.worker.Server().Owner(east.entity(petID)) != peer || p.listed(systems.Granted) != 2 {
			t.Fatalf("it does not have both of its entities, or was granted them %d times", p.listed(systems.Granted))
		}
		me, _ := p.client.Player()
		near(t, "the player on the deck", east.seat(east.entity(id)).Local.Position, ecs.Get[components.Container](p.Arche, me).Local.Position, 0.001)
	})
}

func TestAClientThatCannotReachTheNextWorkerStaysUntilItCan(t *testing.T) {
	b := newBorder(t, links["far"])
	b.network.change(func() { b.hosts[1].unreachable = true })
	b.seat = controlled(vec{5, 0, 0})
	p := b.connect(0, netsync.Binary)
	p.act = func(ecs.Entity) { p.input() }
	if b.play(12 * tickRate); len(b.letters(netsync.Departed)) != 0 || !p.client.Connected() {
		t.Fatal("it has not stayed")
	}
	b.network.change(func() { b.hosts[1].unreachable = false })
	b.playUntil("the move", func() bool { return p.client.Stats().Moves == 1 })
	b.checkUnbroken(p, 1, 3)
}

func TestAMoveOutlastsABrokenLinkAtAnyMoment(t *testing.T) {
	for moment := range 28 {
		t.Run(fmt.Sprint(hostNames[moment%2], "-", moment), func(t *testing.T) {
			b := newBorder(t, links["uneven"])
			b.seat = controlled(vec{-1, 0, 0})
			p := b.connect(0, netsync.Binary)
			b.play(2 * tickRate)
			p.act = func(e ecs.Entity) {
				p.input()
				check(netsync.SetInput(p.client, e, keys{X: 1}))
			}
			b.play(12 + moment/2)
			b.network.change(b.hosts[moment%2].cut)
			b.play(1)
			time.Sleep(120 * time.Millisecond) // the client's first backoff is in real time
			b.play(tickRate)
			b.playUntil("the move", func() bool { return p.client.Stats().Moves == 1 && p.client.Connected() })
			b.checkUnbroken(p, 1, 3)
			if stats := p.client.Stats(); stats.Unexplained != 0 {
				t.Error(stats.LastMisprediction)
			}
		})
	}
}

// scatter has each worker spawn short-lived sparks, and gives the west a thing that only its own clients see.
// It returns a check of what a client that has moved east has listed.
func (b *border) scatter() (checkListed func(*witness)) {
	born, west := map[uint64]float64{}, b.nodes[0]
	local := west.NewEntity()
	ecs.Set(west.Arche, local, components.Transform{Rotation: mgl64.QuatIdent(), Scale: vec{1, 1, 1}})
	localID := must(west.worker.Server().Replicate(local, nil))
	for region, n := range b.nodes {
		game, sparks := n.game, []ecs.Entity{}
		n.game = func() {
			game()
			spark, id := n.spawn(orbit{Center: vec{float64(20*region - 10), 0, 0}, Radius: 1, Turn: 0.1}, ecs.Entity{}, nil)
			if born[id], sparks = n.tick(), append(sparks, spark); len(sparks) > 4 {
				delete(n.orbits, sparks[0])
				n.RemoveEntity(sparks[0])
				sparks = sparks[1:]
			}
		}
	}
	from := west.tick() + 5
	return func(p *witness) {
		lives := map[uint64][]systems.EventType{}
		for _, e := range p.events {
			if e.Type == systems.Spawned || e.Type == systems.Despawned {
				lives[e.ID] = append(lives[e.ID], e.Type)
			}
		}
		born[localID] = from
		for id, tick := range born {
			if tick >= from && tick < west.tick()-tickRate && !slices.Equal(lives[id], []systems.EventType{systems.Spawned, systems.Despawned}) {
				b.Errorf("entity %d of tick %v is listed as %v", id, tick-from, lives[id])
			}
		}
	}
}

func TestWhatComesAndGoesDuringAMoveIsListedOnce(t *testing.T) {
	onEveryLink(t, func(t *testing.T, b *border, protocol netsync.Protocol) {
		b.seat = controlled(vec{-2, 0, 0})
		p := b.connect(0, protocol)
		b.play(tickRate)
		checkListed := b.scatter()
		p.act = func(e ecs.Entity) { check(netsync.SetInput(p.client, e, keys{X: 1})) }
		if b.play(4 * tickRate); p.client.Stats().Moves != 1 {
			t.Fatal("it has not moved")
		}
		checkListed(&p.witness)
	})
}
