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
	hosts   [4]*host
	players []*player
	tabs    []*tab
	// mail is all that the games have polled, with the region of each.
	mail    []letter
	beacons [2]uint64
	// query is added to the address that a Go client dials.
	query string
	// seat gives a client that joins its entity.
	seat func(n *node, peer *netsync.Peer)
}

type letter struct {
	netsync.Message
	region int
}

var hostNames = []string{"west", "east", "third", "fourth"}

func newBorder(t *testing.T, latencies [2]time.Duration) *border {
	return newBorders(t, pair, latencies[:], func(*mesh.Config) {})
}

// newBorders has a worker for each latency. The first two have beacons.
func newBorders(t *testing.T, grid mesh.Grid, latencies []time.Duration, change func(*mesh.Config)) *border {
	b := &border{network: newNetwork(t), rig: newRig(t, mesh.Config{Grid: grid, Reach: 40, SaveEvery: time.Second}, nil)}
	b.config.Server = netsync.ServerConfig{Now: virtual(&b.network.now), Spread: interp.Off}
	b.config.Server.Authenticate = func(r *http.Request) (string, error) {
		return r.Header.Get("Authorization") + r.URL.Query().Get("token"), nil
	}
	change(&b.config)
	for region, latency := range latencies {
		if n := b.start(region, latency); region < len(b.beacons) {
			beacon, id := n.spawn(orbit{Center: vec{float64(20*region - 10), -10, 0}, Radius: 3, Turn: 0.1}, ecs.Entity{}, nil)
			b.beacons[region] = id
			n.game = func() {
				check(n.worker.Emit(beacon, "count", strconv.AppendInt(nil, int64(n.orbits[beacon].Steps), 10)))
				b.poll(region, n)
			}
		}
	}
	t.Cleanup(b.network.close)
	return b
}

func (b *border) start(region int, latency time.Duration) *node {
	b.config.Address = "ws://" + hostNames[region] + "/ws"
	n := b.join(region)
	n.sendComponents()
	check(netsync.Simulate(n.worker.Server(), stepWalker))
	b.hosts[region] = b.network.serve(hostNames[region], n.worker.Server())
	b.hosts[region].latency, n.game = latency, func() { b.poll(region, n) }
	return n
}

func (b *border) poll(region int, n *node) {
	for _, m := range n.worker.Server().Poll() {
		b.mail = append(b.mail, letter{m, region})
		switch m.Type {
		case netsync.Joined:
			b.seat(n, m.Peer)
		case netsync.Input:
			if !m.Entity.IsZero() && n.Has(m.Entity, ecs.ComponentID[components.InterpolationComponent](n.Arche)) {
				b.Errorf("the input %s came for a ghost", m.Data)
			}
			_ = m.Peer.Reply("answer", m.Data) // a peer that has left gets none, and the others count theirs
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
	check(errors.Join(netsync.Predict(p.client, stepWalker), netsync.Predict(p.client, stepGunner), netsync.Predict(p.client, stepSailor)))
	check(netsync.ReceiveComponent[secret](p.client, nil))
	p.AddSystem(p.client)
	dialled := make(chan error, 1)
	go func() { dialled <- p.client.Dial(context.Background(), "ws://"+hostNames[region]+"/ws"+b.query) }()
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
		at[2] = 0
		if last != nil {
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
			born[id], sparks = n.tick(), append(sparks, spark)
			if len(sparks) > 4 {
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

const ms = time.Millisecond

// walkEast has a player walk on, and send an input in each frame for as long as it can.
func walkEast(p *player) {
	p.act = func(e ecs.Entity) {
		if p.client.Err() == nil {
			p.inputs++
			_, _ = p.client.Input(strconv.AppendInt(nil, int64(p.inputs), 10)) // it fails if too many have no answer
			_ = netsync.SetInput(p.client, e, keys{X: 1})                      // it fails for one that the client owns
		}
	}
}

func (b *border) untilHandedOver() {
	b.playUntil("the handover", func() bool { return b.nodes[0].worker.Stats().Revoked > 0 })
}

// onMail runs after a region's game has polled a message.
func (b *border) onMail(region int, f func(letter)) {
	n, seen := b.nodes[region], 0
	game := n.game
	n.game = func() {
		seen = len(b.mail)
		game()
		for _, l := range b.mail[seen:] {
			f(l)
		}
	}
}

func owned(at vec) func(*node, *netsync.Peer) {
	return func(n *node, peer *netsync.Peer) {
		check(n.worker.Server().SetOwner(avatar(n, at, ecs.Entity{}), peer))
	}
}

// restart kills a worker, and starts another at its address.
func (b *border) restart(region int, old *node) {
	b.network.change(b.hosts[region].cut)
	b.hosts[region].stop()
	b.kill(old)
	b.start(region, b.hosts[region].latency)
}
