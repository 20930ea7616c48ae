package interp_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/interp"
)

// crowd sends the same unruly waypoints to several stages: late, twice, with
// every mark, in and out of containers. The first stage gets them one by one,
// and the others in batches.
type crowd struct {
	dice
	stages []*stage
	last   []interp.Waypoint
	// calm is how rare anything but a plain step is.
	calm     int
	inFlight []letter
}

// ships is how many of a crowd, from the first on, may be containers.
const ships = 6

type letter struct {
	due float64
	row int
	interp.Waypoint
}

func newCrowd(t *testing.T, seed, n, calm int, configs ...interp.Config) *crowd {
	c := &crowd{dice: seeded(seed), calm: calm}
	for _, config := range configs {
		c.stages = append(c.stages, newStage(t, n, &config))
	}
	for range n {
		c.last = append(c.last, interp.Waypoint{Position: c.vec(100), Rotation: c.turn(360)})
	}
	return c
}

func (c *crowd) next(row int, tick float64) interp.Waypoint {
	w := interp.Waypoint{Tick: tick, Container: c.last[row].Container}
	w.Position, w.Rotation = c.last[row].Position.Add(c.vec(1)), c.turn(29).Mul(c.last[row].Rotation)
	switch ids := c.stages[0].IDs; c.IntN(12 * c.calm) {
	case 0:
		w.Marks = interp.Teleport
	case 1:
		w.Marks = interp.Rest
	case 2:
		w.Scale = c.vec(1).Add(vec{2, 2, 2})
	case 3:
		w.Velocity, w.AngularVelocity = c.vec(20), c.vec(5)
	case 4:
		// Containers are planned in turn, so one that leans on another's velocity
		// may be a frame behind the definition.
		if row >= ships {
			w.Velocity, w.Marks = c.vec(20), interp.WorldVelocity
		}
	case 5:
		w.Rotation = c.turn(360).Scale(c.Float64() + 0.5)
	case 6:
		w.Rotation = w.Rotation.Scale(-1)
	case 7:
		w.Container = ids[c.IntN(ships)]
	case 8:
		w.Container = interp.ID{}
	case 9:
		w.Position = c.vec(100)
	case 10:
		w.Tick -= float64(c.IntN(8)) / 2
	}
	if w.Container != (interp.ID{}) {
		w.Container = c.stages[0].IDs[w.Container.Index-1]
	}
	c.last[row] = w
	c.last[row].Rotation = w.Rotation.Normalize()
	return w
}

func (c *crowd) send(tick float64) {
	stall := c.oneIn(12 + 3*c.calm)
	for row := range c.last {
		if c.last[row].Marks&interp.Rest != 0 && !c.oneIn(8) || c.oneIn(4*c.calm) {
			continue
		}
		l := letter{tick, row, c.next(row, tick)}
		if stall || c.oneIn(10*c.calm) {
			l.due += float64(c.IntN(6))
		}
		c.inFlight = append(c.inFlight, l)
	}
	plain := interp.Batch{Tick: tick}
	var singly []interp.Waypoint
	c.inFlight = slices.DeleteFunc(c.inFlight, func(l letter) bool {
		if l.due > tick {
			return false
		}
		batched := l.Tick == tick && l.Scale == vec{} && l.Velocity == vec{}
		e := c.stages[0].IDs[l.row]
		if batched {
			plain.IDs, plain.Poses = append(plain.IDs, e), append(plain.Poses, interp.Pose{Position: l.Position, Rotation: l.Rotation})
			plain.Containers, plain.Marks = append(plain.Containers, l.Container), append(plain.Marks, l.Marks)
			singly = append(singly, l.Waypoint)
			return true
		}
		for _, s := range c.stages {
			_ = s.Push(e, &l.Waypoint) // a container may have been replaced
		}
		return true
	})
	for i, e := range plain.IDs {
		_ = c.stages[0].Push(e, &singly[i])
	}
	for _, s := range c.stages[1:] {
		_ = s.PushBatch(&plain)
	}
}

// meddle does one of the things that a game may do between frames.
func (c *crowd) meddle() {
	row, delta, choice := c.IntN(len(c.last)), c.vec(500), c.IntN(60)
	for _, s := range c.stages {
		switch choice {
		case 0:
			s.shift(delta)
		case 1:
			s.Clear(s.IDs[row])
		case 2:
			s.IDs[row].Generation++
		case 3:
			s.Pause(s.IDs[row], true)
		case 4, 5, 6, 7, 8, 9:
			s.Pause(s.IDs[row], false)
		case 10:
			s.States[row], s.Transforms[row] = interp.Hidden, interp.Transform{}
		}
	}
}

func (c *crowd) run(ticks int, check func(tick float64)) {
	render := -2.0
	for tick := range ticks {
		c.send(float64(tick))
		for render < float64(tick)-1.4 {
			render += 0.2 + c.Float64()/4
			if c.oneIn(6) {
				render = math.Ceil(render)
			}
			c.meddle()
			for _, s := range c.stages {
				s.frame(render)
			}
			check(render)
		}
	}
}

func everyConfig() (configs []interp.Config) {
	for _, curve := range []interp.Curve{interp.Linear, interp.Smooth} {
		for _, extrapolation := range []interp.Extrapolation{interp.Reported, interp.Estimated, interp.NoExtrapolation} {
			for _, snap := range []float64{0, 30} {
				configs = append(configs, interp.Config{Curve: curve, Extrapolation: extrapolation, SnapDistance: snap})
			}
		}
	}
	return configs
}

// differ compares a row with a sample. Rotations are stored as float32, and a
// container's moves its passengers.
func differ(s *stage, row int, want interp.Sample, slack float64) error {
	got, aboard := s.Transforms[row], s.Columns.Containers[row]
	switch {
	case s.States[row] != want.State:
		return fmt.Errorf("state is %v, want %v", s.States[row], want.State)
	case want.State == interp.Hidden || want.State == interp.Paused:
	case aboard.Container != want.Container:
		return fmt.Errorf("container is %v, want %v", aboard.Container, want.Container)
	case !(got.Position.Sub(want.Transform.Position).Len() <= slack):
		return fmt.Errorf("position is %v, want %v", got.Position, want.Transform.Position)
	case !(angle(got.Rotation, want.Transform.Rotation) <= 1e-5):
		return fmt.Errorf("rotation is %v, want %v", got.Rotation, want.Transform.Rotation)
	case !(got.Scale.Sub(want.Transform.Scale).Len() <= 1e-9):
		return fmt.Errorf("scale is %v, want %v", got.Scale, want.Transform.Scale)
	case want.Container != interp.ID{} && !(aboard.Local.Position.Sub(want.Local.Position).Len() <= slack):
		return fmt.Errorf("local position is %v, want %v", aboard.Local.Position, want.Local.Position)
	}
	return nil
}

func drawn(s *stage, row int) interp.Sample {
	return interp.Sample{Transform: s.Transforms[row], State: s.States[row], Container: s.Columns.Containers[row].Container, Local: s.Columns.Containers[row].Local}
}

func TestEveryPathDrawsWhatSampleDefines(t *testing.T) {
	racetest.Skip(t)
	for seed := range seeds(36) {
		config := everyConfig()[seed%12]
		config.Correction = interp.Off
		portable := config
		portable.PureGo = true
		newCrowd(t, seed, 30, 1+seed/12%3*4, config, config, portable).holdToSample(t, seed, 100)
	}
}

func (c *crowd) holdToSample(t *testing.T, seed, ticks int) {
	c.run(ticks, func(tick float64) {
		for n, s := range c.stages {
			for row, e := range s.IDs {
				// A cycle that forms at this very tick is not yet one to Sample.
				if s.States[row] == interp.Paused || s.States[row] == interp.Hidden && tick == math.Floor(tick) {
					continue
				}
				err := differ(s, row, s.Sample(e, tick), 1e-9)
				if err != nil && s.crossing(e, tick) {
					// Its containers may have been rounded since it was planned.
					err = differ(s, row, s.Sample(e, tick), 1e-3)
				}
				if err != nil {
					t.Fatalf("seed %d, stage %d, tick %v: %v\n%v", seed, n, tick, err, s.lineage(e))
				}
			}
		}
	})
}

// A calm crowd's records lie side by side, which the vector kernel has a path for.
func TestACalmCrowdIsDrawnAsSampleDefines(t *testing.T) {
	racetest.Skip(t)
	for seed := range seeds(12) {
		config := everyConfig()[seed%12]
		config.Correction = interp.Off
		newCrowd(t, seed, 300, 40, config, config).holdToSample(t, seed, 30)
	}
}

func TestKernelsAndBatchesAgreeWhileCorrecting(t *testing.T) {
	racetest.Skip(t)
	for seed := range seeds(36) {
		config := everyConfig()[seed%12]
		portable := config
		portable.PureGo = true
		c := newCrowd(t, seed, 30, [...]int{1, 5, 40}[seed/12%3], config, config, portable)
		c.run(100, func(tick float64) {
			for n, s := range c.stages[1:] {
				for row, e := range s.IDs {
					if err := differ(s, row, drawn(c.stages[0], row), 1e-3); err != nil {
						t.Fatalf("seed %d, stage %d, tick %v: %v\n%v", seed, n+1, tick, err, s.lineage(e))
					}
				}
			}
		})
		for _, s := range c.stages[1:] {
			got, want := s.Stats(), c.stages[0].Stats()
			// The kernel counts a passenger's overshoot before it finds it hidden.
			got.Pages, got.MaxOvershoot = want.Pages, min(got.MaxOvershoot, want.MaxOvershoot)
			if got != want {
				t.Fatalf("seed %d: statistics are %+v, want %+v", seed, got, want)
			}
		}
	}
}

// A constraint, though it changes nothing, keeps every correction on the planned path, which is the definition.
func TestACorrectionFadesOnALineAsItDoesWhenPlanned(t *testing.T) {
	racetest.Skip(t)
	correcting := 0
	for seed := range seeds(36) {
		config := everyConfig()[seed%12]
		portable := config
		portable.PureGo = true
		c := newCrowd(t, seed, 30, [...]int{1, 5, 40}[seed/12%3], config, config, portable)
		c.stages[0].Constrain(func(g interp.Guess) interp.Pose { return g.Pose })
		c.run(100, func(tick float64) {
			for n, s := range c.stages[1:] {
				for row, e := range s.IDs {
					if err := differ(s, row, drawn(c.stages[0], row), 1e-3); err != nil || s.Correcting(e) != c.stages[0].Correcting(e) {
						t.Fatalf("seed %d, stage %d, tick %v: %v, or only one is correcting\n%v", seed, n+1, tick, err, s.lineage(e))
					}
					if s.Correcting(e) && s.States[row] == interp.Interpolated {
						correcting++
					}
				}
			}
		})
	}
	if correcting < 10_000 {
		t.Errorf("only %d samples were being corrected", correcting)
	}
}

func TestWorkersChangeNoBit(t *testing.T) {
	for seed, curve := range []interp.Curve{interp.Linear, interp.Smooth} {
		one := interp.Config{Curve: curve, Extrapolation: interp.Estimated}
		many := one
		many.Goroutines = 3
		c := newCrowd(t, seed, 22_000, 10, one, many)
		c.stages = []*stage{newStage(t, 22_000, &one), c.stages[0], c.stages[1]}
		c.run(8, func(tick float64) {
			a, b := c.stages[1], c.stages[2]
			if !slices.Equal(a.Transforms, b.Transforms) || !slices.Equal(a.States, b.States) || !slices.Equal(a.Columns.Containers, b.Columns.Containers) {
				t.Fatalf("curve %d, tick %v: three workers drew something else than one", curve, tick)
			}
		})
	}
}

func TestRotationsMatchTheExactSlerp(t *testing.T) {
	d := seeded(1)
	for _, pureGo := range []bool{false, true} {
		s := newStage(t, 2000, &interp.Config{PureGo: pureGo})
		var starts []mgl64.Quat
		var turns []vec
		for n := 1; n <= 2000; n++ {
			start, turn := d.turn(360), d.vec(1).Normalize().Mul(mgl64.DegToRad(float64(n)*0.0899))
			starts, turns = append(starts, start), append(turns, turn)
			s.push(n, interp.Waypoint{Rotation: start})
			s.push(n, interp.Waypoint{Tick: 1, Rotation: mgl64.QuatRotate(turn.Len(), turn.Normalize()).Mul(start).Scale(float64(n%2*2 - 1))})
		}
		for tick := 0.0; tick < 1; tick += 0.07 {
			s.frame(tick)
			for i, turn := range turns {
				s.expectRotation(i+1, mgl64.QuatRotate(turn.Len()*tick, turn.Normalize()).Mul(starts[i]))
			}
		}
	}
}

// lineage explains an entity and every container that its waypoints name.
func (s *stage) lineage(e interp.ID) (text string) {
	for ids, i := []interp.ID{e}, 0; i < len(ids); i++ {
		why := s.Explain(ids[i])
		text += why.String() + "\n"
		for _, w := range why.Waypoints {
			if w.Container != (interp.ID{}) && !slices.Contains(ids, w.Container) {
				ids = append(ids, w.Container)
			}
		}
	}
	return text
}

// crossing says whether an entity, or a container that it rides in, has
// waypoints in more than one space.
func (s *stage) crossing(e interp.ID, tick float64) bool {
	waypoints := s.Explain(e).Waypoints
	return slices.ContainsFunc(waypoints, func(w interp.Waypoint) bool { return w.Container != waypoints[0].Container }) ||
		e != interp.ID{} && s.crossing(s.Sample(e, tick).Container, tick)
}
