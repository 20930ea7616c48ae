// Package tap is how a load simulation listens inside a client, and makes it light.
// A client keeps its [Tap] behind a driver.Hatch.
package tap

import (
	"time"

	"github.com/driftless/driftless/internal/wire"
)

// Tap is set before the client's first Update. The zero value does nothing.
type Tap struct {
	// Light has the client draw only Sight entities of each kind, and those only ten times a second. See [wire.Sieve].
	Light    bool
	Sight    int
	Listener Listener
	// Predicts is set by the client, once the game has given it a step function.
	Predicts bool
}

// Blind reports whether the client has nothing to play out. It then runs no clock, and its render tick is its newest snapshot's.
func (t *Tap) Blind() bool { return t.Light && t.Sight == 0 && !t.Predicts }

// Listener is called on the goroutine that steps the client, and keeps none of what it is given.
type Listener interface {
	// Line and Rows see what the client is about to apply.
	Line(*wire.Message)
	Rows(*wire.Snapshot)
	// Decoded follows the last line of a message, which had arrived at a time and took some to apply.
	Decoded(arrived time.Time, took time.Duration)
	// BeforeFrame comes while the store still has every waypoint that has arrived since the last frame.
	BeforeFrame()
	// Posted is told the number of each input and event, and Commanded that of the newest command in each frame.
	Posted(seq uint64)
	Commanded(number int64)
}
