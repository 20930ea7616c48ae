package interp_test

import (
	"fmt"
	"log"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

func ExampleStore() {
	store, err := interp.NewStore(nil)
	if err != nil {
		log.Fatal(err)
	}
	player := interp.ID{Index: 1}
	for _, w := range []interp.Waypoint{
		{Tick: 100, Position: mgl64.Vec3{1000, 2000, 500}, Rotation: interp.ZUp.Yaw(0)},
		{Tick: 200, Position: mgl64.Vec3{1100, 2050, 550}, Rotation: interp.ZUp.Yaw(1)},
	} {
		if err := store.Push(player, &w); err != nil {
			log.Fatal(err)
		}
	}
	sample := store.Sample(player, 150)
	fmt.Println(sample.State, sample.Transform.Position)
	// Output: interpolated [1050 2025 525]
}

// Without an ECS, keep the columns yourself and update them once a frame.
func ExampleStore_Update() {
	store, err := interp.NewStore(nil)
	if err != nil {
		log.Fatal(err)
	}
	ids := []interp.ID{{Index: 1}, {Index: 2}}
	columns := interp.Columns{IDs: ids, Transforms: make([]interp.Transform, 2), States: make([]interp.State, 2)}
	for tick := 0.0; tick < 3; tick++ {
		err := store.PushBatch(&interp.Batch{Tick: tick, IDs: ids, Poses: []interp.Pose{
			{Position: mgl64.Vec3{tick, 0, 0}, Rotation: mgl64.QuatIdent()},
			{Position: mgl64.Vec3{0, 10 * tick, 0}, Rotation: mgl64.QuatIdent()},
		}})
		if err != nil {
			log.Fatal(err)
		}
	}

	store.Update(1.5, columns)
	fmt.Println(columns.Transforms[0].Position, columns.Transforms[1].Position)
	fmt.Println(store.Stats().Waypoints, "waypoints left")
	// Output:
	// [1.5 0 0] [0 15 0]
	// 4 waypoints left
}

func ExamplePose_Place() {
	ship := interp.Pose{Position: mgl64.Vec3{100, 0, 0}, Rotation: interp.ZUp.Yaw(mgl64.DegToRad(90))}
	bow := ship.Place(interp.Pose{Position: mgl64.Vec3{10, 0, 0}, Rotation: mgl64.QuatIdent()})
	fmt.Printf("%.0f\n", bow.Position)
	// Output: [100 10 0]
}

// A runner's updates stop just short of a wall at x = 10. The guess stays on this side of it.
func ExampleGuess() {
	store, err := interp.NewStore(&interp.Config{Extrapolation: interp.Estimated})
	if err != nil {
		log.Fatal(err)
	}
	store.Constrain(func(guess interp.Guess) interp.Pose {
		guess.Pose.Position[0] = min(guess.Pose.Position[0], 10)
		return guess.Pose
	})
	runner := interp.ID{Index: 1}
	for tick := range 10 {
		if err := store.Push(runner, &interp.Waypoint{Tick: float64(tick), Position: mgl64.Vec3{float64(tick), 0, 0}, Rotation: mgl64.QuatIdent()}); err != nil {
			log.Fatal(err)
		}
	}
	columns := interp.Columns{IDs: []interp.ID{runner}, Transforms: make([]interp.Transform, 1), States: make([]interp.State, 1)}
	store.Update(12, columns)
	fmt.Println(columns.States[0], columns.Transforms[0].Position)
	// Output: extrapolated [10 0 0]
}

// A missile flies on for a second with no news of it, where others stop after a quarter of one.
func ExampleStore_SetMaxExtrapolation() {
	store, err := interp.NewStore(nil)
	if err != nil {
		log.Fatal(err)
	}
	runner, missile := interp.ID{Index: 1}, interp.ID{Index: 2}
	if err := store.SetMaxExtrapolation(missile, time.Second); err != nil {
		log.Fatal(err)
	}
	for _, id := range []interp.ID{runner, missile} {
		last := interp.Waypoint{Rotation: mgl64.QuatIdent(), Velocity: mgl64.Vec3{20, 0, 0}, Marks: interp.HasVelocity}
		if err := store.Push(id, &last); err != nil {
			log.Fatal(err)
		}
		sample := store.Sample(id, 10) // half a second later
		fmt.Println(store.MaxExtrapolation(id), sample.State, sample.Transform.Position)
	}
	// Output:
	// 250ms held [5 0 0]
	// 1s extrapolated [10 0 0]
}
