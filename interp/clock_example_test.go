package interp_test

import (
	"fmt"
	"log"
	"time"

	"github.com/driftless/driftless/interp"
)

func ExampleClock() {
	clock, err := interp.NewClock(&interp.ClockConfig{TickRate: 20, Delay: interp.Fixed})
	if err != nil {
		log.Fatal(err)
	}

	// For each update: its tick, and the local time at which it arrived.
	clock.Observe(100, 30*time.Millisecond)
	clock.Observe(101, 80*time.Millisecond)

	// For each frame: the local time.
	if renderTick, ok := clock.Advance(90 * time.Millisecond); ok {
		fmt.Printf("draw tick %.1f, %v behind\n", renderTick, clock.Delay())
	}
	// Output: draw tick 99.2, 100ms behind
}
