package netsync_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

// The kinds of component in a bazaar.
const (
	publicKind = iota
	otherPublicKind
	ownersKind
	teamKind
	kinds
)

// bazaar is a game of random components, which are written, added and removed on entities that
// come and go, change hands and change teams. It keeps every tick's, to hold the clients to.
type bazaar struct {
	*host
	*rand.Rand
	t        *testing.T
	harness  *nettest.Harness
	interval int
	types    [kinds]*randomType
	wares    []*ware
	byID     map[uint64]*ware
	shoppers []*shopper
	// writes is by stamp.
	writes []write
	calm   bool
	// slows says that far entities are drawn late.
	slows bool
	total *bazaarTally
}

type write struct {
	ware       *ware
	kind, tick int
}

type bazaarTally struct{ exact, private, withheld, brief, blended, unsure, rewound, keys int }

type ware struct {
	entity ecs.Entity
	id     uint64
	team   int
	// drifts says that its blended numbers creep on at every tick.
	drifts bool
	// past holds its components at each tick of its life.
	past map[int]*wareAt
}

type wareAt struct {
	values [kinds][]float64
	owner  *netsync.Peer
	team   int
	// handed says that its owner changed in this tick.
	handed bool
}

type shopper struct {
	*guest
	link *nettest.Connection
	peer *netsync.Peer
	team int
	// shakyAt is the last tick at which it was away, passed over or short of room.
	shakyAt int
	// lateUntil is the tick by which the entities that it had slowed are on time again.
	lateUntil int
	skipped   uint64
	spawned   map[uint64]float64
	received  bytes.Buffer
	// shots are what it drew with each input that the server has yet to read.
	shots []drawnWares
	// heard, if set, is a transcript for the browser client.
	heard *transcript
}

// drawnWares holds each entity's components, by id. A component that it lacks is nil.
type drawnWares map[uint64][kinds][]float64

func TestEachClientHasJustTheComponentsThatItMaySee(t *testing.T) {
	racetest.Skip(t)
	var total bazaarTally
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { newBazaar(t, seed, &total).run() })
	}
	t.Logf("%+v", total)
	if min(total.exact, total.private, total.withheld, total.brief, total.blended, total.unsure, total.rewound, total.keys) == 0 {
		t.Error("some kind of value was never compared")
	}
}

func newBazaar(t *testing.T, seed uint64, total *bazaarTally) *bazaar {
	b := &bazaar{t: t, Rand: rand.New(rand.NewPCG(seed, 16)), interval: int(1 + seed%2*2), byID: map[uint64]*ware{}, writes: []write{{}}, total: total}
	config := netsync.ServerConfig{SendRate: 20, Radius: 40, History: 20 * time.Second, RewindSlack: 20 * time.Second}
	b.slows = seed%4 == 3 || seed%8 == 2
	if b.slows {
		config.FullRateRadius = 12
	}
	b.host = &host{stage: newStage(20 * float64(b.interval))}
	b.harness = must(nettest.NewHarness(b.World, &config, seed))
	b.server = b.harness.Server
	for kind := range b.types {
		b.types[kind] = newRandomType(b.Rand, string(rune('A'+kind)))
		audience := netsync.ComponentConfig{Name: b.types[kind].name, OwnerOnly: kind == ownersKind}
		if kind == teamKind {
			audience.Visible = func(p *netsync.Peer, e ecs.Entity) bool { return b.shopperOf(p).team == b.wareOf(e).team }
		}
		check(netsync.SendType(b.server, b.types[kind].Type, &audience))
	}
	b.AddSystem(ecs.SystemFunc(b.poll), ecs.SystemFunc(b.play), b.server, ecs.SystemFunc(b.note))
	for n := range 3 {
		b.join(n, netsync.Protocol(n/2))
	}
	return b
}

func (b *bazaar) join(n int, protocol netsync.Protocol) {
	c := &shopper{guest: &guest{stage: newStage(60)}, team: n % 2, spawned: map[uint64]float64{}}
	link := must(nettest.ParseLink([]string{"clean", "wifi", "mobile", "latency=0s"}[b.IntN(4)]))
	c.link = must(b.harness.Join(c.World, &netsync.ClientConfig{Protocol: protocol, Record: &c.received}, link))
	c.client = c.link.Client
	for _, t := range b.types {
		check(netsync.ReceiveType(c.client, t.Type, &netsync.ComponentConfig{Name: t.name}))
	}
	c.AddSystem(ecs.SystemFunc(func(*ecs.Arche) { c.listen() }), c.client, ecs.SystemFunc(func(*ecs.Arche) { b.frame(c) }))
	b.shoppers = append(b.shoppers, c)
}

func (b *bazaar) shopperOf(p *netsync.Peer) *shopper {
	return b.shoppers[slices.IndexFunc(b.shoppers, func(c *shopper) bool { return c.peer == p })]
}

func (b *bazaar) wareOf(e ecs.Entity) *ware {
	id, _ := b.server.ID(e)
	return b.byID[id]
}

func (b *bazaar) run() {
	for range 100 {
		b.harness.Run(100 * ms)
		switch c, n := b.shoppers[b.IntN(len(b.shoppers))], b.IntN(50); {
		case n == 0:
			c.link.Cut()
		case n == 1:
			c.link.Stall(time.Duration(b.IntN(1500)) * ms)
		case n == 2:
			c.link.SetBandwidth(40e3 * float64(b.IntN(3)))
		case n == 3 || n < 25 && !c.client.Connected():
			c.listen()
			_ = c.link.Reconnect() // it may be refused for connecting too often, and then tries again
		}
	}
	b.calm = true
	for _, c := range b.shoppers {
		c.link.SetBandwidth(0)
	}
	b.harness.Run(3 * time.Second)
	for _, c := range b.shoppers {
		if !c.client.Connected() {
			c.listen()
			check(c.link.Reconnect())
		}
	}
	b.harness.Run(4 * time.Second)
	for _, c := range b.shoppers {
		b.conclude(c)
	}
}

// componentOf returns an entity's component in place, or the zero Value.
func componentOf(w *stage, e ecs.Entity, t *randomType) reflect.Value {
	if at := w.Get(e, arche.TypeID(w.Arche, t.Type)); at != nil {
		return reflect.NewAt(t.Type, at).Elem()
	}
	return reflect.Value{}
}

func (b *bazaar) anyEntity() ecs.Entity { return b.wares[b.IntN(len(b.wares))].entity }

func (b *bazaar) write(w *ware, kind int) {
	t := b.types[kind]
	if !componentOf(b.stage, w.entity, t).IsValid() {
		b.Add(w.entity, arche.TypeID(b.Arche, t.Type))
	}
	value := componentOf(b.stage, w.entity, t)
	value.Field(0).SetInt(int64(len(b.writes)))
	b.writes = append(b.writes, write{w, kind, int(b.tick())})
	t.scramble(value, b.Rand, false, b.anyEntity)
}

func (b *bazaar) addWare() {
	w, spawn := &ware{team: b.IntN(2), drifts: b.IntN(4) == 0, past: map[int]*wareAt{}}, &netsync.Spawn{Kind: "ware", Always: b.IntN(5) == 0}
	if b.IntN(6) == 0 {
		w.entity = b.NewEntity()
		w.id = must(b.server.Replicate(w.entity, spawn))
	} else {
		w.entity, w.id = b.spawn(vec{100*b.Float64() - 50}, spawn)
	}
	b.wares, b.byID[w.id] = append(b.wares, w), w
	for kind := range kinds {
		if b.IntN(3) > 0 {
			b.write(w, kind)
		}
	}
}

func (b *bazaar) play(*ecs.Arche) {
	if b.calm {
		return
	}
	if len(b.wares) < 12 || b.IntN(10*b.interval) == 0 {
		b.addWare()
	}
	for _, w := range slices.Clone(b.wares) {
		if t := b.transform(w.entity); t != nil && w.id%2 == 0 && b.server.Owner(w.entity) == nil {
			t.Position[0] = 55 * math.Sin(b.tick()/float64(30*b.interval)+float64(w.id))
		}
		if value := componentOf(b.stage, w.entity, b.types[publicKind]); w.drifts && value.IsValid() {
			b.types[publicKind].scramble(value, b.Rand, true, nil)
		}
		b.meddle(w)
	}
}

func (b *bazaar) meddle(w *ware) {
	kind := b.IntN(kinds)
	switch n := b.IntN(300); {
	case n < 60:
		b.write(w, kind)
	case n < 72 && componentOf(b.stage, w.entity, b.types[kind]).IsValid():
		b.Remove(w.entity, arche.TypeID(b.Arche, b.types[kind].Type))
	case n == 72 || n == 73:
		w.team = 1 - w.team
	case n > 73 && n < 78:
		owner := []*netsync.Peer{nil, b.shoppers[0].peer, b.shoppers[1].peer, b.shoppers[2].peer}[b.IntN(4)]
		b.nowOf(w).handed = owner != b.server.Owner(w.entity)
		check(b.server.SetOwner(w.entity, owner))
	case n == 78 && b.IntN(b.interval) == 0 && len(b.wares) > 1:
		b.write(w, publicKind)
		b.noteWare(w)
		check(b.server.Despawn(w.entity))
		b.wares = slices.DeleteFunc(b.wares, func(other *ware) bool { return other == w })
	}
}

func (b *bazaar) nowOf(w *ware) *wareAt {
	if w.past[int(b.tick())] == nil {
		w.past[int(b.tick())] = &wareAt{}
	}
	return w.past[int(b.tick())]
}

func (b *bazaar) noteWare(w *ware) {
	now := b.nowOf(w)
	now.owner, now.team = b.server.Owner(w.entity), w.team
	for kind, t := range b.types {
		if value := componentOf(b.stage, w.entity, t); value.IsValid() {
			now.values[kind] = t.rounded(flatten(value, b.server.ID))
		}
	}
}

func (b *bazaar) note(*ecs.Arche) {
	for _, w := range b.wares {
		b.noteWare(w)
	}
	for _, c := range b.shoppers {
		var stats netsync.PeerStats
		if c.peer != nil {
			stats = c.peer.Stats()
		}
		if !stats.Connected || stats.Skipped > c.skipped || stats.Bandwidth > 0 || stats.Slowed > 0 && !b.slows {
			c.shakyAt, c.skipped = int(b.tick()), stats.Skipped
		}
		if stats.Slowed > 0 {
			c.lateUntil = int(b.tick()) + 8*15*b.interval // the longest lag takes that long to ease off
		}
	}
}

func (b *bazaar) poll(*ecs.Arche) {
	for _, m := range b.server.Poll() {
		switch m.Type {
		case netsync.Joined:
			b.shopperOf(nil).peer = m.Peer
		case netsync.Left:
			b.t.Fatalf("peer %d left: %s", m.Peer.ID(), m.Name)
		case netsync.Resumed:
			b.shopperOf(m.Peer).shakyAt = int(b.tick())
		case netsync.Input:
			c := b.shopperOf(m.Peer)
			if view := m.Peer.Rewind(m.RenderTick); !view.Skipped && int(m.RenderTick) > c.shakyAt+12*b.interval {
				b.judgeRewind(view, c.shots[binary.BigEndian.Uint16(m.Data)])
			}
		}
	}
}

// drawn returns what a client's own queries find on the entities that have spawned.
func (b *bazaar) drawn(c *shopper) drawnWares {
	drawn := drawnWares{}
	for id := range c.spawned {
		e, ok := c.client.Entity(id)
		if !ok {
			continue
		}
		var values [kinds][]float64
		for kind, t := range b.types {
			if value := componentOf(c.stage, e, t); value.IsValid() {
				values[kind] = flatten(value, c.client.ID)
			}
		}
		drawn[id] = values
	}
	return drawn
}

func (b *bazaar) frame(c *shopper) {
	for _, e := range c.client.Events() {
		if e.Type == systems.Spawned {
			c.spawned[e.ID] = e.Tick
		} else if e.Type == systems.Despawned && !c.sees(e.ID) {
			delete(c.spawned, e.ID)
		}
	}
	tick, ok := c.client.RenderTick()
	if !ok {
		return
	}
	drawn := b.drawn(c)
	fed := tick < c.client.Stats().Tick
	for _, id := range slices.Sorted(maps.Keys(drawn)) {
		// One that stays for the frame of its spawn has despawned already.
		if e := first(c.client.Entity(id)); c.transform(e) != nil && !c.client.Interpolation().Store().Has(systems.ID(e)) {
			delete(drawn, id)
			continue
		}
		for kind, value := range drawn[id] {
			if err := b.judge(c, b.byID[id], kind, tick, value, fed); err != nil {
				b.t.Fatalf("peer %d at %v, entity %d, component %s: %v\n%v", c.peer.ID(), tick, id, b.types[kind].name, err,
					c.client.Interpolation().Explain(first(c.client.Entity(id))))
			}
		}
	}
	c.heard.frame(tick, drawn)
	if fed && !b.calm && b.IntN(8) == 0 && c.client.Connected() {
		must(c.client.Input(binary.BigEndian.AppendUint16(nil, uint16(len(c.shots)))))
		c.shots = append(c.shots, drawn)
	}
}

func first[A, B any](a A, _ B) A { return a }
