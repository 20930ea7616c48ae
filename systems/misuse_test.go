package systems_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// complaint returns the error that f returns, or what it panics with.
func complaint(f func() error) (said string) {
	defer func() {
		if p := recover(); p != nil {
			said = fmt.Sprint(p)
		}
	}()
	return fmt.Sprint(f())
}

func TestMisuseIsNamed(t *testing.T) {
	g, other := newGame(t, nil), newGame(t, nil)
	s, e := g.system, g.remote()
	other.remote()
	stranger := other.remote()
	history, err := systems.NewHistory(s, 0)
	g.must(err)
	for i, c := range []struct {
		says   string
		misuse func() error
	}{
		{"waypoint is nil", func() error { return s.AddWaypoint(e, nil) }},
		{"waypoint is nil", func() error { return s.Inbox(1).AddWaypoint(e, nil) }},
		{"waypoint is nil", func() error { return history.AddWaypoint(e, nil) }},
		{"batch is nil", func() error { return s.AddWaypoints(nil) }},
		{"variable is nil", func() error { return history.AddValue(e, nil, 0, interp.Value{}, 0) }},
		{"variable is nil", func() error { history.Value(e, nil, 0); return nil }},
		{"system is nil", func() error { _, err := systems.NewHistory(nil, 0); return err }},
		{"system is nil", func() error { _, err := systems.NewVar[int](nil, "a", interp.Step, 0); return err }},
		{"system is nil", func() error { _, err := systems.FindVar[int](nil, "a"); return err }},
		{"system is nil", func() error { g.AddSystem((*systems.InterpolationSystem)(nil)); return nil }},
		{"System is nil", func() error { new(systems.Recenter).Update(g.Arche); return nil }},
		{"world is nil", func() error { s.Update(nil); return nil }},
		{"in the schedule already", func() error { g.AddSystem(s); return nil }},
		{"another world", func() error { s.Update(other.Arche); return nil }},
		{"another world", func() error { (&systems.Recenter{System: s}).Update(other.Arche); return nil }},
		{"another world's", func() error { return s.AddWaypoint(stranger, &interp.Waypoint{Rotation: yaw(0)}) }},
		{"another world's", func() error { return s.Schedule(systems.Event{Entity: stranger}) }},
		{"another world's", func() error { s.Pause(stranger, true); return s.Events()[0].Err }},
	} {
		if said := complaint(c.misuse); !strings.Contains(said, c.says) {
			t.Errorf("misuse %d is met with %q, want %q", i, said, c.says)
		}
	}
}

// addSystem gives the game's world another system, and returns the game as that sees it.
func (g *game) addSystem() *game {
	second := *g
	var err error
	second.system, err = systems.NewInterpolationSystem(nil)
	g.must(err)
	g.AddSystem(second.system)
	return &second
}

func TestTwoSystemsEachDrawTheirOwnEntitiesAboutOneOrigin(t *testing.T) {
	g := newGame(t, nil)
	h := g.addSystem()
	mine, theirs := g.remote(), g.remote()
	g.add(mine, ecs.Entity{}, 0, vec{1}, interp.Rest)
	h.along(theirs, 0, 0, 10, 100)
	h.system.SetRenderTick(2)
	g.frame(0).must(g.system.Shift(vec{0, 5}))
	g.frame(1).expect(mine, vec{1, 5})
	g.expect(theirs, vec{20, 5})
	if g.state(mine).State != interp.Resting || g.state(theirs).State != interp.Interpolated || h.system.Origin() != g.system.Origin() {
		t.Errorf("they are %v and %v, about %v and %v", g.state(mine), g.state(theirs), g.system.Origin(), h.system.Origin())
	}

	g.expectEvents()
	g.along(theirs, 0, 0)
	g.frame(2).expectEvents("faulted")
	if !strings.Contains(g.system.Events()[0].Err.Error(), "two interpolation systems") {
		t.Errorf("the fault is %v", g.system.Events()[0].Err)
	}
	g.frame(3).expectEvents()
}

func TestASystemThatIsNoLongerUpdatedIsInNobodysWay(t *testing.T) {
	g := newGame(t, nil)
	e := g.remote()
	g.along(e, 0, 1)
	g.frame(0)
	next, err := systems.NewInterpolationSystem(nil)
	g.must(err)
	next.Initialize(g.Arche)
	g.system = next
	g.along(e, 0, 2)
	for range 3 {
		next.Update(g.Arche)
		g.expectEvents()
		g.expect(e, vec{2})
	}
}

func TestNothingTakesANewEntityForOneFromBeforeAReset(t *testing.T) {
	for name, reset := range map[string]func(*game){"World": (*game).Reset, "arche": func(g *game) { g.Arche.Reset() }} {
		t.Run(name, func(t *testing.T) {
			g := newGame(t, nil)
			old, last := g.remote(), g.remote()
			fuel, err := systems.NewVar[float64](g.system, "fuel", interp.Number, interp.Simulation)
			g.must(err)
			history, err := systems.NewHistory(g.system, 0)
			w := &interp.Waypoint{Position: vec{4}, Rotation: yaw(0)}
			g.must(errors.Join(err, fuel.Set(old, 3), history.AddWaypoint(old, w), g.system.Inbox(4).AddWaypoint(old, w)))
			g.system.Watch(old, true)
			g.at(0, systems.Emitted, old, "unread")
			g.despawnAt(old, 1)
			g.frame(0).must(g.system.Inbox(4).AddWaypoint(old, w))

			reset(g)
			heir := g.remote()
			_, hasFuel := fuel.Get(heir)
			if _, hasPast := history.Sample(heir, 0); heir != old || hasFuel || hasPast {
				t.Errorf("entity %v, after %v, has fuel: %v, and a past: %v", heir, old, hasFuel, hasPast)
			}
			g.expectEvents("emitted unread")
			if !g.system.Events()[0].Entity.IsZero() {
				t.Error("the frame's event names the new entity")
			}
			if err := g.system.AddWaypoint(last, w); !errors.Is(err, systems.ErrDead) {
				t.Errorf("for an old entity the error is %v", err)
			}
			g.along(heir, 1, 9)
			g.frame(0).expectEvents()
			g.expect(heir, vec{9})
			g.frame(2).expectEvents()
		})
	}
}

func TestAnInboxKeepsWhatIsSentAfterAReset(t *testing.T) {
	g := newGame(t, nil)
	inbox := g.system.Inbox(1)
	g.frame(0).Reset()
	e := g.remote()
	g.must(inbox.AddWaypoint(e, &interp.Waypoint{Position: vec{4}, Rotation: yaw(0)}))
	g.frame(1).expect(e, vec{4})
}
