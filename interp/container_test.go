package interp_test

import (
	"errors"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

func (s *stage) aboard(n, container int, tick float64, local vec, marks interp.Marks) {
	s.t.Helper()
	s.push(n, interp.Waypoint{Tick: tick, Position: local, Container: id(container), Marks: marks})
}

func TestARestingPassengerTurnsWithItsShip(t *testing.T) {
	s := newStage(t, 2, nil)
	s.aboard(1, 2, 0, vec{10}, interp.Rest)
	s.frame(0).expect(1, interp.Hidden, vec{})
	s.push(2, interp.Waypoint{Position: vec{100}, Scale: vec{5, 5, 5}})
	s.push(2, interp.Waypoint{Tick: 4, Position: vec{140}, Rotation: yaw(120)})
	s.frame(3).expect(1, interp.Resting, vec{130, 10})
	s.expectRotation(1, yaw(90))
	if got := s.Columns.Containers[0]; got.Container != id(2) || got.Local.Position != (vec{10}) || s.Transforms[0].Scale != (vec{1, 1, 1}) {
		t.Errorf("got %v with the scale %v", got, s.Transforms[0].Scale)
	}
	newest, _ := s.Newest(id(1))
	world, _ := s.NewestWorld(id(1))
	if newest.Container != id(2) || newest.Position != (vec{10}) || world.Position.Sub(vec{110}).Len() > 1e-9 {
		t.Errorf("the newest waypoint is %v, and in the world %v", newest, world)
	}
}

func TestAPassengerWaitsForItsShipsFirstTick(t *testing.T) {
	s := newStage(t, 2, nil)
	s.aboard(1, 2, 0, vec{1}, interp.Rest)
	s.along(2, 5, 100, 6, 110)
	s.frame(4.9).expect(1, interp.Hidden, vec{})
	s.frame(5).expect(1, interp.Resting, vec{101})
}

func TestACrossingOutlastsTheShipsHistory(t *testing.T) {
	s := newStage(t, 2, nil)
	s.along(1, 0, -10)
	s.aboard(1, 2, 100, vec{}, 0)
	for tick := 0.0; tick < 100; tick++ {
		s.along(2, tick, tick, tick+1, tick+1)
		s.frame(tick+0.5).expect(1, interp.Interpolated, vec{tick + 0.5 - 10*(1-(tick+0.5)/100)})
	}
	if held := s.Stats().Waypoints; held < 20 || held > 28 {
		t.Errorf("%d waypoints are held, want the ship's last second", held)
	}
}

func TestACrossingThatArrivesTooLateStartsWhereThePassengerIs(t *testing.T) {
	s := newStage(t, 2, nil)
	s.along(1, 0, 45)
	for tick := 0.0; tick <= 60; tick++ {
		s.along(2, tick, tick)
	}
	s.frame(50).expect(1, interp.Held, vec{45})
	s.aboard(1, 2, 55, vec{}, 0)
	s.frame(50).expect(1, interp.Interpolated, vec{45})
	s.frame(52).expect(1, interp.Interpolated, vec{49})
}

func TestWorldVelocityLeavesAStandingPassengerOnDeck(t *testing.T) {
	s := newStage(t, 3, nil)
	s.push(1, interp.Waypoint{Rotation: yaw(90), Velocity: vec{50}, AngularVelocity: vec{0, 0, 2}})
	// Ten units along the ship is ten along y, which the turn carries towards −x.
	s.push(2, interp.Waypoint{Position: vec{10}, Container: id(1), Velocity: vec{30}, Marks: interp.WorldVelocity})
	s.push(3, interp.Waypoint{Position: vec{10}, Container: id(1), Velocity: vec{30, 20}, Marks: interp.WorldVelocity})
	s.frame(2)
	for row, want := range map[int]vec{1: {10}, 2: {12}} {
		if got := s.Columns.Containers[row].Local.Position; got.Sub(want).Len() > 1e-5 {
			t.Errorf("row %d stands at %v, want %v", row, got, want)
		}
	}
}

func TestAPassengerStaysWhereItsShipWent(t *testing.T) {
	s := newStage(t, 3, nil)
	s.along(1, 0, 100, 10, 200)
	s.aboard(2, 1, 0, vec{}, 0)
	s.aboard(2, 1, 10, vec{0, 10}, 0)
	s.along(2, 20, 0)
	s.aboard(3, 2, 0, vec{0, 0, 1}, interp.Rest)
	s.frame(4).Clear(id(1))
	s.frame(5).expect(2, interp.Resting, vec{140, 4})
	s.expect(3, interp.Resting, vec{140, 4, 1})
	s.shift(vec{-40})
	s.frame(15).expect(2, interp.Resting, vec{100, 4})
	s.frame(19.5).expect(2, interp.Interpolated, vec{30, 2})
}

func TestWrongNestingHidesOnlyThoseInItAndIsReportedOnce(t *testing.T) {
	const deepest = interp.MaxDepth + 1
	s := newStage(t, deepest+3, nil)
	for n := 1; n <= deepest+1; n++ {
		s.aboard(n, n-1, 0, vec{1}, interp.Rest)
	}
	s.aboard(deepest+2, deepest+3, 0, vec{}, interp.Rest)
	s.aboard(deepest+3, deepest+2, 0, vec{}, interp.Rest)
	s.frame(0).expect(deepest, interp.Resting, vec{deepest})
	faults := s.Faults()
	if len(faults) != 3 {
		t.Fatalf("got the faults %v, want three", faults)
	}
	for i, want := range []error{interp.ErrTooDeep, interp.ErrCycle, interp.ErrCycle} {
		s.expect(deepest+1+i, interp.Hidden, vec{})
		if faults[i].ID != id(deepest+1+i) || !errors.Is(faults[i].Err, want) {
			t.Errorf("fault %d is %v, want %v", i, faults[i], want)
		}
	}
	if len(s.frame(1).Faults()) != 0 {
		t.Error("the faults were reported again")
	}
	s.push(deepest+2, interp.Waypoint{Tick: 2, Position: vec{7}, Marks: interp.Rest})
	s.frame(2).expect(deepest+3, interp.Resting, vec{7})
}

func TestACorrectionKeepsItsDirectionThroughACrossing(t *testing.T) {
	s := newStage(t, 2, nil)
	s.push(2, interp.Waypoint{Rotation: yaw(90), Marks: interp.Rest})
	s.push(1, interp.Waypoint{Velocity: vec{20}})
	s.frame(2)
	s.along(1, 2.5, 0)
	s.push(1, interp.Waypoint{Tick: 9, Rotation: yaw(-90), Container: id(2)})
	for tick := 2.1; tick < 5; tick += 0.3 {
		if p := s.frame(tick).position(1); !(p[0] > 0.4 && p[0] < 2) || !mgl64.FloatEqualThreshold(p[1]+1, 1, 1e-6) {
			t.Fatalf("at tick %v it is at %v, want an offset along x", tick, p)
		}
	}
}

func TestAZeroRotationPlacesAsNone(t *testing.T) {
	unturned := interp.Pose{Position: mgl64.Vec3{1, 0, 0}}
	turned := interp.Pose{Position: mgl64.Vec3{0, 2, 0}, Rotation: interp.ZUp.Yaw(1)}
	if got, want := unturned.Place(turned), (interp.Pose{Position: mgl64.Vec3{1, 2, 0}, Rotation: turned.Rotation}); got != want {
		t.Errorf("placed at %v, want %v", got, want)
	}
	if got := unturned.Local(unturned); got != (interp.Pose{Rotation: mgl64.QuatIdent()}) {
		t.Errorf("a pose is at %v inside itself", got)
	}
}

func TestCrossingWhileTheShipIsCorrectedMakesNoJump(t *testing.T) {
	s := newStage(t, 3, nil)
	s.push(1, interp.Waypoint{Velocity: vec{20}})
	s.along(2, 0, 5, 4, 5)
	s.aboard(2, 1, 8, vec{5}, 0)
	s.aboard(3, 1, 0, vec{}, 0)
	s.aboard(3, 1, 4, vec{}, 0)
	s.along(3, 8, 0)
	s.frame(3.5).push(1, interp.Waypoint{Tick: 1, Marks: interp.Rest})
	boarder, leaver := s.position(2), s.position(3)
	for tick := 3.55; tick < 7; tick += 0.05 {
		s.frame(tick)
		if s.position(2).Sub(boarder).Len() > 0.01 || s.position(3).Sub(leaver).Len() > 0.1 {
			t.Fatalf("at tick %v they step from %v and %v to %v and %v", tick, boarder, leaver, s.position(2), s.position(3))
		}
		boarder, leaver = s.position(2), s.position(3)
	}
}

func TestARestIsNotLostBehindADespawnThatCameLate(t *testing.T) {
	s := newStage(t, 3, nil)
	s.along(1, 0, 100, 4, 104)
	s.aboard(2, 1, 0, vec{}, 0)
	s.frame(9).Clear(id(1))
	s.frame(10)
	s.along(2, 6, 110)
	s.push(2, interp.Waypoint{Tick: 7, Position: vec{111}, Marks: interp.Rest})
	s.frame(11).expect(2, interp.Resting, vec{111})
	s.push(2, interp.Waypoint{Tick: 8, Position: vec{112}, Marks: interp.Rest})
	s.frame(12).expect(2, interp.Resting, vec{112})
	s.push(3, interp.Waypoint{Tick: 8, Position: vec{200}, Marks: interp.Rest})
	s.aboard(2, 3, 8.5, vec{1}, interp.Rest)
	s.frame(13).expect(2, interp.Resting, vec{201})
}
