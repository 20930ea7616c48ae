// Package timeline gives each kind of tick inside the server a type of its own,
// so that the compiler refuses to compare one kind with another.
package timeline

import (
	"math"
	"time"

	"github.com/driftless/driftless/internal/wire"
)

// Tick is a moment of the server's world. Waypoints, values, events and despawns
// are stamped with one, and a client draws one.
type Tick float64

// Present is the tick that a snapshot announces: the world's, less the server's
// lag. All that is known of a client's snapshots is kept in these.
type Present float64

// OwnerTick is a stamp from the clock of a client that moves an entity. It means
// nothing here until [OwnerTick.Plus] has added that client's offset.
type OwnerTick float64

// Ticks is a length of time.
type Ticks float64

// Send numbers the server's sends, one after another.
type Send int64

// Step is the least by which two ticks on the wire differ.
const Step Ticks = wire.TickStep

// Never and Forever are before and after every tick.
var (
	Never   = Tick(math.Inf(-1))
	Forever = Tick(math.Inf(1))
)

// NoSnapshot is before every snapshot.
var NoSnapshot = Present(Never)

// Plus returns a later tick, or for a negative length an earlier one.
func (t Tick) Plus(length Ticks) Tick { return t + Tick(length) }

// Since returns how long after an earlier tick this one is.
func (t Tick) Since(earlier Tick) Ticks { return Ticks(t - earlier) }

// Rounded returns the nearest tick that the wire holds.
func (t Tick) Rounded() Tick { return Tick(wire.RoundTick(float64(t))) }

// Tick returns the latest tick that a client with this snapshot can draw.
func (p Present) Tick() Tick { return Tick(p) }

// Plus returns a later present, or for a negative length an earlier one.
func (p Present) Plus(length Ticks) Present { return p + Present(length) }

// Plus moves an owner's stamp onto the server's timeline.
func (t OwnerTick) Plus(offset Ticks) Tick { return Tick(float64(t) + float64(offset)).Rounded() }

// Span is the ticks from From up to, but not including, Until.
type Span struct{ From, Until Tick }

// Holds reports whether a tick is in the span.
func (s Span) Holds(t Tick) bool { return s.From <= t && t < s.Until }

// Schedule relates a server's ticks to each other and to seconds.
type Schedule struct {
	// Second is the tick rate, and Interval the ticks from one send to the next.
	Second, Interval Ticks
	// Lag is how far a snapshot's tick is behind the world's.
	Lag Ticks
}

// Ticks converts a duration.
func (s *Schedule) Ticks(d time.Duration) Ticks { return s.Seconds(d.Seconds()) }

// Seconds converts a number of seconds.
func (s *Schedule) Seconds(seconds float64) Ticks { return Ticks(seconds) * s.Second }

// Sends returns how many sends it takes to cover a length of time.
func (s *Schedule) Sends(length Ticks) Send { return Send(math.Ceil(float64(length / s.Interval))) }

// Present returns what a snapshot that is made at a tick of the world announces.
func (s *Schedule) Present(now Tick) Present { return Present(now.Plus(-s.Lag)) }
