package mesh_test

import (
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
)

type (
	cargo struct {
		Crates int
		Weight float64 `net:"precision=0.1"`
		Guard  ecs.Entity
	}
	secret struct{ Code uint64 }
	onFire struct{}
)

func (n *node) sendComponents() {
	check(netsync.SendComponent[cargo](n.worker.Server(), nil))
	check(netsync.SendComponent[secret](n.worker.Server(), &netsync.ComponentConfig{OwnerOnly: true}))
	check(netsync.SendComponent[onFire](n.worker.Server(), nil))
}

func componentAt[T any](n *node, id uint64) *T { return ecs.Get[T](n.Arche, n.entity(id)) }

func (n *node) burns(id uint64) bool { return n.Has(n.entity(id), ecs.ComponentID[onFire](n.Arche)) }

// watcher is a client of a worker, on a perfect line.
type watcher struct {
	*ecs.World
	client    *netsync.Client
	near, far *netsync.Line
}

func newWatcher(n *node, now *clockAt) *watcher {
	w := &watcher{World: ecs.NewWorld(tickRate)}
	w.client = must(netsync.NewClient(w.World, &netsync.ClientConfig{Now: now.read}))
	check(netsync.ReceiveComponent[cargo](w.client, nil))
	check(netsync.ReceiveComponent[secret](w.client, nil))
	w.AddSystem(w.client)
	near, hello := w.client.Connect()
	w.near, w.far = near, must(n.worker.Server().Accept(hello))
	return w
}

func (w *watcher) step(now *clockAt) {
	for _, way := range [...][2]*netsync.Line{{w.far, w.near}, {w.near, w.far}} {
		for p, ok := way[0].Take(); ok; p, ok = way[0].Take() {
			way[1].Put(p, now.read())
		}
	}
	w.Step()
}

func TestGhostsHaveComponentsAndAHandoverCarriesThem(t *testing.T) {
	r, west, east := newPair(t)
	west.sendComponents()
	east.sendComponents()
	ship, id := west.spawn(orbit{Center: vec{-3, 0, 0}}, ecs.Entity{}, nil)
	guard, guardID := west.spawn(orbit{}, ship, nil)
	ecs.Set(west.Arche, ship, cargo{3, 1.0 / 3, guard})
	ecs.Set(west.Arche, ship, secret{1<<63 + 1})
	ecs.Set(west.Arche, ship, onFire{})
	r.run(8)
	if got := componentAt[cargo](east, id); got == nil || *got != (cargo{3, 0.3, east.entity(guardID)}) || !east.burns(id) {
		t.Fatalf("the ghost has %+v", got)
	}

	// What changes in the very tick of the handover goes with it.
	west.orbits[ship].Center = vec{2, 0, 0}
	componentAt[cargo](west, id).Crates = 4
	west.Remove(ship, ecs.ComponentID[onFire](west.Arche))
	r.until("the handover", func() bool { return east.owns(id) })
	if got := *componentAt[cargo](east, id); got != (cargo{4, 1.0 / 3, east.entity(guardID)}) || componentAt[secret](east, id).Code != 1<<63+1 || east.burns(id) {
		t.Fatalf("the new owner has %+v, and it burns: %v", got, east.burns(id))
	}

	componentAt[cargo](east, id).Crates = 5
	east.Remove(east.entity(id), ecs.ComponentID[secret](east.Arche))
	r.run(8)
	if componentAt[cargo](east, id).Crates != 5 || componentAt[cargo](west, id).Crates != 5 || componentAt[secret](west, id) != nil {
		t.Errorf("the owner has %+v, and the old one %+v and %v", componentAt[cargo](east, id), componentAt[cargo](west, id), componentAt[secret](west, id))
	}
}

func TestAWorkersClientSeesEachTicksValueAcrossBorders(t *testing.T) {
	now := &clockAt{}
	r := newRig(t, meshAt(now), nil)
	west, east := r.join(0), r.join(1)
	west.sendComponents()
	east.sendComponents()
	r.run(2)
	e, id := west.spawn(orbit{Radius: 4, Angle: 3, Turn: 0.1}, ecs.Entity{}, nil)
	ecs.Set(west.Arche, e, cargo{})
	ecs.Set(west.Arche, e, secret{9})
	for _, n := range r.nodes {
		n.game = func() {
			if n.owns(id) {
				componentAt[cargo](n, id).Crates++
			}
		}
	}
	w := newWatcher(east, now)
	var counts []int
	for range 150 {
		r.run(1)
		for range 3 {
			now.pass(1.0 / 3 / tickRate)
			w.step(now)
			there, _ := w.client.Entity(id)
			if got := ecs.Get[cargo](w.Arche, there); got != nil {
				counts = append(counts, got.Crates)
			}
			if ecs.Get[secret](w.Arche, there) != nil {
				t.Fatal("a client has a ghost's private component")
			}
		}
	}
	counts = slices.Compact(counts)
	if len(counts) < 130 || counts[len(counts)-1]-counts[0] != len(counts)-1 || !slices.IsSorted(counts) || east.worker.Stats().Granted < 2 {
		t.Errorf("over %d handovers, the client counted %v", east.worker.Stats().Granted, counts)
	}
}

func TestWorkersMayHaveOtherVersionsOfAComponent(t *testing.T) {
	type newCargo struct {
		Sealed bool
		Crates int8
	}
	type brokenSecret struct{ Code bool }
	r, west, east := newPair(t)
	west.sendComponents()
	check(netsync.SendComponent[newCargo](east.worker.Server(), &netsync.ComponentConfig{Name: "cargo"}))
	check(netsync.SendComponent[brokenSecret](east.worker.Server(), &netsync.ComponentConfig{Name: "secret"}))
	e, id := west.place(vec{-3, 0, 0})
	ecs.Set(west.Arche, e, cargo{Crates: 3, Weight: 2})
	ecs.Set(west.Arche, e, secret{1})
	ecs.Set(west.Arche, e, onFire{})
	r.run(8)
	if got := componentAt[newCargo](east, id); got == nil || got.Crates != 3 || componentAt[brokenSecret](east, id) != nil {
		t.Fatalf("the ghost has %+v", got)
	}
	west.orbits[e].Center = vec{2, 0, 0}
	r.until("the handover", func() bool { return east.owns(id) })
	if got := componentAt[newCargo](east, id); got == nil || got.Crates != 3 {
		t.Errorf("the new owner has %+v", got)
	}
}

// clockAt is a clock that the test moves.
type clockAt struct{ nanoseconds atomic.Int64 }

func (c *clockAt) read() time.Time      { return time.Unix(1e9, c.nanoseconds.Load()) }
func (c *clockAt) pass(seconds float64) { c.nanoseconds.Add(int64(seconds * 1e9)) }

func meshAt(now *clockAt) mesh.Config {
	return mesh.Config{Grid: pair, Server: netsync.ServerConfig{Now: now.read}}
}

func TestAHandoverCarriesUnsentFieldsAndTheLastGoodFloats(t *testing.T) {
	type purse struct {
		Expires float64
		Gold    int `net:"-"`
	}
	r, west, east := newPair(t)
	check(netsync.SendComponent[purse](west.worker.Server(), nil))
	check(netsync.SendComponent[purse](east.worker.Server(), nil))
	e, id := west.place(vec{-3, 0, 0})
	ecs.Set(west.Arche, e, purse{7, 100})
	r.run(8)
	ecs.Set(west.Arche, e, purse{math.Inf(1), 100})
	if got := *componentAt[purse](east, id); got != (purse{7, 0}) {
		t.Errorf("the ghost has %+v", got)
	}
	west.orbits[e].Center = vec{2, 0, 0}
	r.until("the handover", func() bool { return east.owns(id) })
	if got := *componentAt[purse](east, id); got != (purse{7, 100}) {
		t.Errorf("the new worker has %+v", got)
	}
}

func TestAReferenceToAWorkersOwnEntityNamesNothingAcrossTheBorder(t *testing.T) {
	now := &clockAt{}
	r := newRig(t, meshAt(now), nil)
	west, east := r.join(0), r.join(1)
	var flags []ecs.Entity
	for _, n := range []*node{west, east} {
		n.sendComponents()
		flag := n.NewEntity()
		ecs.Set(n.Arche, flag, onFire{})
		must(n.worker.Server().Replicate(flag, nil)) // both get the same id
		flags = append(flags, flag)
	}
	r.run(2)
	e, id := west.place(vec{-3, 0, 0})
	ecs.Set(west.Arche, e, cargo{Guard: flags[0]})
	w := newWatcher(east, now)
	for range 30 {
		r.run(1)
		now.pass(1.0 / tickRate)
		w.step(now)
	}
	seen, _ := w.client.Entity(id)
	if got := ecs.Get[cargo](w.Arche, seen).Guard; !got.IsZero() {
		t.Errorf("east's client has a reference to %v", got)
	}
}
