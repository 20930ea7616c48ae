package interp_test

import (
	"math"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// model is the rules for straight lines written as simply as can be: it keeps
// every waypoint, in float64, and shares no code with the store.
type model [][]interp.Waypoint

func (m model) world(e interp.ID, tick float64) (vec, mgl64.Quat) {
	if e == (interp.ID{}) {
		return vec{}, upright
	}
	path, i := m[e.Index-1], 0
	for i+1 < len(path) && path[i+1].Tick <= tick {
		i++
	}
	a := path[i]
	if i+1 < len(path) {
		b := path[i+1]
		if a.Marks&interp.Rest != 0 {
			a.Tick = max(a.Tick, b.Tick-1)
		}
		if b.Marks&interp.Teleport == 0 && tick > a.Tick {
			if a.Container != b.Container {
				p, q := m.place(a, a.Tick)
				outer, facing := m.world(b.Container, a.Tick)
				a.Position, a.Rotation, a.Container = facing.Inverse().Rotate(p.Sub(outer)), facing.Inverse().Mul(q), b.Container
			}
			share := (tick - a.Tick) / (b.Tick - a.Tick)
			a.Position = a.Position.Add(b.Position.Sub(a.Position).Mul(share))
			turn := b.Rotation.Mul(a.Rotation.Inverse())
			if turn.W < 0 {
				turn = turn.Scale(-1)
			}
			if sin := turn.V.Len(); sin > 0 {
				a.Rotation = mgl64.QuatRotate(2*math.Atan2(sin, turn.W)*share, turn.V.Normalize()).Mul(a.Rotation)
			}
		}
	}
	return m.place(a, tick)
}

func (m model) place(w interp.Waypoint, tick float64) (vec, mgl64.Quat) {
	p, q := m.world(w.Container, tick)
	return p.Add(q.Rotate(w.Position)), q.Mul(w.Rotation)
}

// voyage makes paths that nest up to eight deep and cross all the time. Each
// entity rides only in one before it, so there is no cycle.
func voyage(d dice, entities, ticks int) model {
	m := make(model, entities)
	for row := range m {
		w := interp.Waypoint{Position: d.vec(10), Rotation: d.turn(360), Container: id(row)}
		for tick := 0; tick < ticks; tick++ {
			w.Tick, w.Marks = float64(tick), 0
			w.Position, w.Rotation = w.Position.Add(d.vec(1)), d.turn(40).Mul(w.Rotation)
			if tick > 0 && d.oneIn(5) {
				w.Container = id(max(row-d.IntN(3), 0))
			}
			switch d.IntN(12) {
			case 0:
				w.Marks = interp.Teleport
			case 1:
				w.Marks = interp.Rest
				tick += d.IntN(30)
			case 2:
				tick++
			}
			m[row] = append(m[row], w)
		}
	}
	return m
}

// play sends each waypoint three ticks ahead of the render tick, moved by an
// offset and by whatever the stage's origin is by then.
func (m model) play(s *stage, offset vec, ticks int, frame func(tick float64)) {
	sent := make([]int, len(m))
	for tick := 0.0; tick < float64(ticks-5); tick += 0.37 {
		for row := len(m) - 1; row >= 0; row-- {
			for ; sent[row] < len(m[row]) && m[row][sent[row]].Tick <= tick+3; sent[row]++ {
				w := m[row][sent[row]]
				if w.Container == (interp.ID{}) {
					w.Position = w.Position.Add(offset).Add(s.Origin())
				}
				s.push(row+1, w)
			}
		}
		s.frame(tick)
		frame(tick)
	}
}

func TestNestingCrossingsAndShiftsMatchANaiveModel(t *testing.T) {
	for seed := range seeds(25) {
		d := seeded(seed)
		m, s := voyage(d, 9, 70), newStage(t, 9, nil)
		m.play(s, vec{}, 70, func(tick float64) {
			if d.oneIn(10) {
				s.shift(d.vec(1e5))
			}
			for row, e := range s.IDs {
				position, rotation := m.world(e, tick)
				if gap := s.position(row + 1).Sub(s.Origin()).Sub(position).Len(); !(gap < 1e-4) {
					t.Fatalf("seed %d: %v from the model\n%v", seed, gap, s.Explain(e))
				}
				s.expectRotation(row+1, rotation)
			}
		})
	}
}

// film returns every frame of a voyage, with the origin and the offset taken off.
func film(t *testing.T, seed int, curve interp.Curve, offset vec, shifts bool) (frames [][]interp.Sample) {
	d := seeded(seed)
	m, s := voyage(d, 9, 50), newStage(t, 9, &interp.Config{Curve: curve, Extrapolation: interp.Estimated, SnapDistance: 50})
	m.play(s, offset, 50, func(float64) {
		if shifts && d.oneIn(4) {
			s.shift(d.vec(1000))
		}
		var frame []interp.Sample
		for row := range s.IDs {
			frame = append(frame, drawn(s, row))
			frame[row].Transform.Position = s.position(row + 1).Sub(s.Origin()).Sub(offset)
		}
		frames = append(frames, frame)
	})
	return frames
}

func sameFilm(t *testing.T, got, want [][]interp.Sample, slack float64) {
	t.Helper()
	for n := range want {
		for row, w := range want[n] {
			g := got[n][row]
			if g.State != w.State || g.Container != w.Container || g.Transform.Rotation != w.Transform.Rotation ||
				!(g.Transform.Position.Sub(w.Transform.Position).Len() <= slack) || !(g.Local.Position.Sub(w.Local.Position).Len() <= slack) {
				t.Fatalf("frame %d, row %d is %+v, want %+v", n, row, g, w)
			}
		}
	}
}

func TestShiftingChangesPositionsByTheDeltaAndNothingElse(t *testing.T) {
	for seed := range seeds(10) {
		curve := interp.Curve(seed % 2)
		sameFilm(t, film(t, seed, curve, vec{}, true), film(t, seed, curve, vec{}, false), 1e-9)
	}
}

func TestAPathTenThousandKilometresAwayIsTheSamePath(t *testing.T) {
	for seed := range seeds(10) {
		curve := interp.Curve(seed % 2)
		sameFilm(t, film(t, seed, curve, vec{1e7, -1e7, 1e7}, false), film(t, seed, curve, vec{}, false), 1e-6)
	}
}
