package systems_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// meddler is a game that makes every legal call, in any order.
type meddler struct {
	*rand.Rand
	world                          *ecs.World
	system                         *systems.InterpolationSystem
	interpolated, transform, seats ecs.ID
	entities                       [6]ecs.Entity
	tick                           float64
}

func (m *meddler) entity() ecs.Entity {
	e := &m.entities[m.IntN(len(m.entities))]
	if e.IsZero() || !m.world.Alive(*e) {
		*e = m.world.NewEntity(m.interpolated, m.transform, m.seats)
	}
	return *e
}

func (m *meddler) container() ecs.Entity {
	if m.IntN(2) == 0 {
		return ecs.Entity{}
	}
	return m.entity()
}

func (m *meddler) config() *interp.Config {
	return &interp.Config{Curve: interp.Curve(m.IntN(2)), Extrapolation: interp.Extrapolation(m.IntN(3))}
}

// meddle drops the errors: a call that is refused must simply do no harm.
func (m *meddler) meddle() {
	s, e := m.system, m.entity()
	switch m.IntN(60) {
	case 0:
		s.Clear(e)
	case 1, 2:
		s.Pause(e, m.IntN(3) == 0)
	case 3:
		_ = s.Shift(mgl64.Vec3{m.Float64() * 50, 0, 1})
	case 4:
		_ = s.Board(e, m.container())
	case 5:
		m.world.RemoveEntity(e)
	case 6, 7, 8:
		if id := [...]ecs.ID{m.interpolated, m.transform, m.seats}[m.IntN(3)]; m.world.Has(e, id) {
			m.world.Remove(e, id)
		} else {
			m.world.Add(e, id)
		}
	case 9, 10:
		kind := [...]systems.EventType{systems.Spawned, systems.Despawned}[m.IntN(2)]
		_ = s.Schedule(systems.Event{Type: kind, Tick: m.tick + m.Float64()*6, Entity: e})
	case 11:
		_ = s.Store().Configure(m.config())
	case 12:
		if m.IntN(8) == 0 {
			s.Reset()
		}
	case 13:
		m.tick += m.Float64()*40 - 10
	default:
		w := interp.Waypoint{
			Tick:     float64(int(m.tick) + m.IntN(6) - 1),
			Position: mgl64.Vec3{m.Float64() * 9, m.Float64(), 0}, Rotation: interp.ZUp.Yaw(m.Float64() / 2),
			Marks: [...]interp.Marks{0, 0, 0, 0, interp.Rest, interp.Rest, interp.Teleport, interp.HasVelocity}[m.IntN(8)],
		}
		if c := m.container(); c.ID() < e.ID() {
			w.Container = systems.ID(c)
		}
		_ = s.AddWaypoint(e, &w)
	}
}

func (m *meddler) step() {
	m.tick += 0.4
	m.system.SetRenderTick(m.tick)
	m.world.Step()
}

// drawn returns the Transform that the last update wrote, or nil.
func (m *meddler) drawn(e ecs.Entity) *components.Transform {
	if e.IsZero() || !m.world.Alive(e) || !m.world.Has(e, m.interpolated) {
		return nil
	}
	if state := (*components.InterpolationComponent)(m.world.Get(e, m.interpolated)).State; state == interp.Hidden || state == interp.Paused {
		return nil
	}
	return (*components.Transform)(m.world.Get(e, m.transform))
}

func TestCallsInAnyOrderLeaveTransformsRightAndLeakNothing(t *testing.T) {
	compared := 0
	for seed := range uint64(200) {
		m := &meddler{Rand: rand.New(rand.NewPCG(seed, 1)), world: ecs.NewWorld(0)}
		var err error
		if m.system, err = systems.NewInterpolationSystem(m.config()); err != nil {
			t.Fatal(err)
		}
		m.world.AddSystem(m.system)
		m.interpolated = ecs.ComponentID[components.InterpolationComponent](m.world.Arche)
		m.transform = ecs.ComponentID[components.Transform](m.world.Arche)
		m.seats = ecs.ComponentID[components.Container](m.world.Arche)
		store := m.system.Store()
		highest := m.tick
	frames:
		for frame := range 100 {
			for range m.IntN(6) {
				m.meddle()
			}
			m.step()
			// Sample cannot repeat an update that used history and then dropped it.
			highest = max(highest, m.tick)
			if m.tick < highest || store.Config().Extrapolation == interp.Estimated {
				continue
			}
			for _, e := range m.entities {
				// An entity that spawns and despawns in one frame is drawn, and has left the store.
				if !store.Has(systems.ID(e)) && slices.ContainsFunc(m.system.Events(), func(v systems.Event) bool { return v.Type == systems.Spawned && v.Entity == e }) {
					continue
				}
				got, want := m.drawn(e), store.Sample(systems.ID(e), m.tick)
				if got == nil || store.Correcting(systems.ID(e)) {
					continue
				}
				compared++
				if !(got.Position.Sub(want.Transform.Position).Len() < 1e-3) {
					t.Errorf("seed %d, frame %d: entity %v is at %v, want %v\n%v", seed, frame, e, got.Position, want, m.system.Explain(e))
					break frames
				}
			}
		}
		m.world.Batch().RemoveEntities(ecs.All())
		for range 33 {
			m.step()
		}
		if held := store.Stats().Waypoints; held != 0 {
			t.Errorf("seed %d: %d waypoints outlive their entities", seed, held)
		}
	}
	if compared < 1000 {
		t.Errorf("only %d transforms were compared", compared)
	}
}
