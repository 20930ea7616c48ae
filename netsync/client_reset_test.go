package netsync_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// marina is a server with one of everything that a client can hold.
type marina struct {
	*rig
	// lasting are the ids that never despawn.
	lasting []uint64
	ship    uint64
}

func newMarina(t *testing.T) *marina {
	h := &marina{rig: newRig(t, netsync.ServerConfig{})}
	fuel := must(systems.NewVar[float64](h.server.Interpolation(), "fuel", interp.Number, interp.Simulation))
	add := func(at vec, kind string) ecs.Entity {
		e, id := h.spawn(at, &netsync.Spawn{Kind: kind, Data: []byte(kind + "'s data")})
		h.lasting = append(h.lasting, id)
		check(fuel.Set(e, float64(id)))
		return e
	}
	ship, crate, rock := add(vec{}, "ship"), add(vec{1}, "crate"), add(vec{0, 9}, "rock")
	h.ship = h.lasting[0]
	h.transform(rock).Scale = vec{2, 3, 4}
	check(h.server.Interpolation().Board(crate, ship))
	timer := h.NewEntity()
	h.lasting = append(h.lasting, must(h.server.Replicate(timer, &netsync.Spawn{Kind: "timer", Data: []byte("timer's data"), Always: true})))
	check(fuel.Set(timer, 99))
	var bolt ecs.Entity
	h.game = func() {
		h.transform(ship).Position[0] += 0.3
		h.transform(ship).Rotation = interp.ZUp.Yaw(h.tick() / 50)
		check(fuel.Set(ship, h.tick()))
		check(h.server.Emit(ship, fmt.Sprint("bell ", h.tick()), nil))
		switch int(h.tick()) % 4 {
		case 0:
			bolt, _ = h.spawn(vec{h.tick()}, &netsync.Spawn{Kind: "bolt"})
		case 3:
			check(h.server.Emit(bolt, fmt.Sprint("hit ", h.tick()), nil))
			h.RemoveEntity(bolt)
		}
	}
	return h
}

// describe says all that a client shows of an entity.
func (g *guest) describe(id uint64) string {
	e, ok := g.client.Entity(id)
	if !ok {
		return "absent"
	}
	fuel, _ := must(systems.FindVar[float64](g.client.Interpolation(), "fuel")).Get(e)
	t := g.transform(e)
	if t == nil {
		return fmt.Sprintf("fuel %.3f", fuel)
	}
	container, _ := g.client.ID(g.container(e).Entity)
	return fmt.Sprintf("%.3f fuel %.3f in %d, %v", *t, fuel, container, g.state(e))
}

func (g *guest) emitted() (names []string) {
	for _, e := range g.listed(systems.Emitted) {
		names = append(names, e.Name)
	}
	return names
}

// resets are the ways in which a game may reset its world. Each then makes entities
// of its own, which get the old handles.
var resets = map[string]func(*ecs.World){
	"World": (*ecs.World).Reset,
	"arche": func(w *ecs.World) { w.Arche.Reset() },
}

func TestAClientThatResetsItsWorldDrawsWhatItsTwinDoes(t *testing.T) {
	for name, reset := range resets {
		for frames := range 12 {
			t.Run(fmt.Sprint(name, " after ", frames), func(t *testing.T) {
				h := newMarina(t)
				p, twin := h.join(netsync.ClientConfig{}, 30*ms, 0), h.join(netsync.ClientConfig{}, 30*ms, 0)
				twin.phase = p.phase
				for _, g := range []*player{p, twin} {
					check(g.client.Interpolation().Shift(vec{0, 0, 7}))
				}
				h.run(2*time.Second + time.Duration(frames)*17*ms)
				reset(p.World)
				props := p.makeProps(t)
				before, compared := len(p.events), 0
				twin.drawn = func(float64) {
					for id := range uint64(40) {
						if got, want := p.describe(id), twin.describe(id); got != want {
							t.Fatalf("%d frames on, entity %d is\n%s, want\n%s", compared, id, got, want)
						}
					}
					compared++
				}
				h.run(time.Second)
				if compared < 50 || !slices.Equal(p.emitted(), twin.emitted()) {
					t.Errorf("in %d frames the events were\n%q, want\n%q", compared, p.emitted(), twin.emitted())
				}
				p.expectPropsUntouched(t, props, p.events[before:])
				shown := map[uint64]bool{}
				for _, e := range p.events[before:] {
					if e.Type == systems.Spawned && e.Name != "bolt" && string(e.Data) != e.Name+"'s data" {
						t.Errorf("the %s spawned with %q", e.Name, e.Data)
					}
					if e.Type == systems.Spawned || e.Type == systems.Despawned {
						if shown[e.ID] == (e.Type == systems.Spawned) {
							t.Errorf("entity %d has %v out of turn", e.ID, e.Type)
						}
						shown[e.ID] = e.Type == systems.Spawned
					}
				}
				for _, id := range h.lasting {
					if !shown[id] {
						t.Errorf("entity %d has not spawned again", id)
					}
				}
			})
		}
	}
}

// makeProps makes the game's own entities in a world that has just been reset.
func (g *guest) makeProps(t *testing.T) (props []ecs.Entity) {
	fuel := must(systems.FindVar[float64](g.client.Interpolation(), "fuel"))
	for range 3 {
		e := g.NewEntity()
		ecs.Set(g.Arche, e, components.At(vec{-5}))
		_, hasFuel := fuel.Get(e)
		if _, hasID := g.client.ID(e); hasID || hasFuel || len(g.client.Owned()) > 0 {
			t.Errorf("the game's new entity %v is taken for an old one", e)
		}
		props = append(props, e)
	}
	return props
}

func (g *guest) expectPropsUntouched(t *testing.T, props []ecs.Entity, events []systems.Event) {
	t.Helper()
	for _, e := range props {
		named := slices.ContainsFunc(events, func(event systems.Event) bool { return event.Entity == e })
		if got := ecs.Get[components.Transform](g.Arche, e); named || got == nil || *got != components.At(vec{-5}) {
			t.Errorf("the game's entity %v is at %v, and named by an event: %v", e, got, named)
		}
	}
}

func TestAClientThatResetsItsWorldKeepsWhatItOwns(t *testing.T) {
	for name, reset := range resets {
		for _, aboard := range []bool{false, true} {
			t.Run(fmt.Sprint(name, " aboard ", aboard), func(t *testing.T) {
				h := newMarina(t)
				p := h.join(netsync.ClientConfig{}, 30*ms, 0)
				h.run(time.Second)
				avatar, id := h.spawn(vec{0, 2}, &netsync.Spawn{Kind: "avatar", Owner: h.peer(0)})
				h.run(time.Second)
				me, _ := p.client.Player()
				fuel := must(systems.FindVar[float64](p.client.Interpolation(), "fuel"))
				check(fuel.Set(me, 12))
				p.transform(me).Position[1] = 5
				if ship, _ := p.client.Entity(h.ship); aboard {
					check(p.client.Interpolation().Board(me, ship))
				}
				h.run(17 * ms)
				place := func(g *stage, e ecs.Entity) *vec {
					if aboard {
						return &g.container(e).Local.Position
					}
					return &g.transform(e).Position
				}
				was := *place(p.stage, me)

				reset(p.World)
				props := p.makeProps(t)
				p.events = nil
				h.run(17 * ms)
				me, ok := p.client.Player()
				if got, _ := fuel.Get(me); !ok || got != 12 || *place(p.stage, me) != was {
					t.Fatalf("the player is %s, want it at %v", p.describe(id), was)
				}
				if story := strings.Join(p.story(), ", "); strings.Count(story, "avatar") != 2 || strings.Index(story, "spawned avatar") > strings.Index(story, "granted avatar") {
					t.Errorf("the client listed %s", story)
				}
				place(p.stage, me)[2] = 3
				h.run(time.Second)
				near(t, "the server's copy", *place(h.stage, avatar), was.Add(vec{0, 0, 3}), 0.01)
				p.expectPropsUntouched(t, props, p.events)
			})
		}
	}
}

func TestAClientMayResetItsWorldAsItHearsThatTheRoundIsOver(t *testing.T) {
	h := newMarina(t)
	p, rounds := h.joinClean(), 0
	p.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		for _, e := range p.client.Events() {
			if e.Name == "bell 23" || e.Name == "bell 24" {
				p.Reset()
				p.Reset()
				rounds++
			}
		}
	}))
	h.run(2 * time.Second)
	if rounds != 2 || slices.ContainsFunc(h.lasting, func(id uint64) bool { return !p.sees(id) }) {
		t.Errorf("after %d resets the client has %q", rounds, p.story())
	}
}

func TestTwoClientsCanShareAWorld(t *testing.T) {
	one, other := newMarina(t), newMarina(t)
	p := one.joinClean()
	q := &player{rig: other.rig, frozen: true, guest: &guest{stage: p.stage}}
	q.client = must(netsync.NewClient(p.World, &netsync.ClientConfig{Now: other.clock}))
	p.AddSystem(q.client)
	other.players = append(other.players, q)
	q.connect()
	for i := range 600 {
		one.run(4 * ms)
		if i == 300 {
			check(p.client.Interpolation().Shift(vec{0, 0, 7}))
		}
		other.run(4 * ms)
	}
	for _, g := range []*player{p, q} {
		ship, _ := g.client.Entity(one.ship)
		if at := g.transform(ship).Position; g.state(ship) != interp.Interpolated || math.Abs(at[0]-11.5) > 1 || at[2] != 7 {
			t.Errorf("a ship is %s", g.describe(one.ship))
		}
	}
}

func TestAClientsSystemMayBeInTheScheduleToo(t *testing.T) {
	h := newMarina(t)
	p, twin := h.joinClean(), h.joinClean()
	twin.phase = p.phase
	p.AddSystem(p.client.Interpolation())
	h.run(2 * time.Second)
	if len(p.events) < 40 || !slices.Equal(p.story(), twin.story()) {
		t.Errorf("the client listed\n%q, want\n%q", p.story(), twin.story())
	}
}

func TestAClientSaysHowItIsMisused(t *testing.T) {
	if _, err := netsync.NewClient(nil, nil); err == nil || !strings.Contains(err.Error(), "world is nil") {
		t.Errorf("with no world the error is %v", err)
	}
	g, stranger := newGuest(netsync.ClientConfig{}), ecs.NewWorld(0)
	for _, c := range []struct {
		says   string
		misuse func()
	}{
		{"in the schedule already", func() { g.AddSystem(g.client) }},
		{"another world", func() { stranger.AddSystem(g.client) }},
		{"another world", func() { g.client.Update(stranger.Arche) }},
		{"system is nil", func() { g.AddSystem((*netsync.Client)(nil)) }},
	} {
		func() {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, c.says) {
					t.Errorf("the panic is %q, want it to say %q", got, c.says)
				}
			}()
			c.misuse()
		}()
	}
}
