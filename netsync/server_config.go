package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// ServerConfig holds a server's settings. The zero value, and nil, give the
// defaults. Every hook but Authenticate, Identify and Now runs on the goroutine that
// steps the world.
type ServerConfig struct {
	// SendRate is snapshots per second. It must be the world's tick rate, as it
	// is by default, divided by a whole number.
	SendRate float64
	// MinSendRate is the fewest that a client can ask for: 5 by default. It
	// gets SendRate divided by a whole number.
	MinSendRate float64
	// StepRate is how many commands a client makes in a second for what it controls: 60 by
	// default, and from 10 to 240. It need not be the tick rate. See [Simulate].
	StepRate float64
	// FullRateRadius, if set, is how far from a client's focus entities have its whole
	// rate. Beyond, it falls in halves with the square of the distance, down to about 2.5
	// updates a second. A slower entity is drawn later by the difference of the intervals.
	FullRateRadius float64
	// EntityRate, if set, returns the updates a second that a client is to get of an entity
	// at a distance, or 0 to leave that to FullRateRadius. The result is rounded up to the
	// client's rate divided by 1, 2, 4, 8, 12 and so on, and to about 2.5 at the least. It
	// is asked four times a second, and must not change the world or the server.
	EntityRate func(p *Peer, e ecs.Entity, distance float64) float64
	// Precision is the step of a position on the wire: 0.001 by default.
	Precision float64
	// RotationBits is the size of each of a rotation's three parts: 11 by
	// default, or about 0.1°. Containers get 8 more.
	RotationBits int

	// Curve and SnapDistance are how clients draw. See [interp.Config].
	Curve        interp.Curve
	SnapDistance float64
	// MinRatio and MaxRatio bound every client's delay, in send intervals.
	MinRatio, MaxRatio float64
	// History is how far back [Peer.Rewind] reaches: a second by default.
	// [interp.Off] saves its memory.
	History time.Duration
	// RewindSlack is how much earlier a render tick may be than the client's round
	// trip and delay suggest, before [Peer.Rewind] clamps it. The default is 300 ms
	// and one more round trip, which covers an input that TCP had to send again.
	// [interp.Off] allows none. A render tick may be 200 ms later, or by as much as this if it is more.
	RewindSlack time.Duration
	// Lag makes clients draw and rewind that much later. Set it to the age of
	// the waypoints given to [Server.Forward], if they are not ahead.
	Lag time.Duration

	// Radius is how far from its focus a client sees, measured across the Up
	// axis. An entity stays in sight for a tenth further. Zero is no bound.
	Radius float64
	Up     interp.Axis
	// Visible, if set, is asked at each send about each entity within Radius,
	// but for those that Limits.Visible leaves no place for. It is also asked at the
	// end of an entity's first tick, and by [Server.Emit] and [Server.Despawn]. It must not
	// change the world or the server.
	Visible func(*Peer, ecs.Entity) bool
	// Sent, if set, sees each new waypoint as clients get it, with an absolute
	// position, but none that was forwarded. It must not change the world or the
	// server, or keep the pointer.
	Sent func(ecs.Entity, *interp.Waypoint)

	// CheckPose, if set, sees each pose from an owner while the entity still
	// has the last one. If it edits the pose, the others see the edited one. If
	// it returns false, the owner is put back at the last.
	CheckPose func(*Peer, ecs.Entity, *interp.Waypoint) bool
	// ServerVars names the variables that owners may not set. A name that is not
	// declared when a client joins is logged as an error, to [slog.Default] if
	// Logger is nil, and meanwhile protects the variables spelt nearly like it.
	ServerVars []string
	// Relay gives each client an entity of the kind "player" to own, with the
	// peer's id, and passes its events on. The others see the player from its
	// first pose until it leaves.
	Relay bool

	// Authenticate, if set, runs before the upgrade on the request's goroutine.
	// An error refuses the client with 401, or with 503 if it is [ErrTryLater], and
	// is logged but not sent.
	Authenticate func(*http.Request) (identity string, err error)
	// Identify is Authenticate with a result for [Peer.Data]. Set only one of them.
	Identify func(*http.Request) (identity string, data any, err error)
	// Origins lists the pages that may connect besides the server's own, as in
	// "https://game.example". "*" admits every page.
	Origins []string
	Limits  Limits
	// Spread is the time between one client's snapshot and the next client's:
	// 25 µs by default, about what one costs. It keeps thousands of writes from
	// queueing behind each other. [interp.Off] writes them all at once.
	Spread time.Duration

	// Interpolation is the system that holds the world's origin, variables and
	// passengers. If it is nil the server takes the one that the world has, or else
	// makes one and updates it. Any other must be on the schedule before the server.
	Interpolation *systems.InterpolationSystem
	// Logger is told of joins, leaves and faults. With nil, only a mistake by the game
	// that no call can return is logged, to [slog.Default].
	Logger *slog.Logger
	// Now is the clock, [time.Now] by default. It is called from any goroutine.
	Now func() time.Time
}

// maxDivisor bounds how many send rates a server keeps apart.
const maxDivisor = 64

func (c *ServerConfig) withDefaults(tickRate float64) (d ServerConfig, err error) {
	if c != nil {
		d = *c
	}
	d.SendRate = cmp.Or(d.SendRate, tickRate)
	d.StepRate = cmp.Or(d.StepRate, 60)
	d.MinSendRate = cmp.Or(d.MinSendRate, min(5, d.SendRate))
	d.History = cmp.Or(d.History, time.Second)
	d.Spread = max(cmp.Or(d.Spread, 25*time.Microsecond), 0)
	d.Logger, d.Now = orDefaults(d.Logger, d.Now)
	every := tickRate / d.SendRate
	switch {
	case !(every > 0.999 && math.Abs(every-math.Round(every)) < 1e-6):
		return d, fmt.Errorf("send rate is %v: it must be the tick rate of %v divided by a whole number", d.SendRate, tickRate)
	case !(d.StepRate >= wire.MinStepRate && d.StepRate <= wire.MaxStepRate):
		return d, fmt.Errorf("step rate is %v: it must be from %d to %d", d.StepRate, wire.MinStepRate, wire.MaxStepRate)
	case !(d.MinSendRate > 0 && d.MinSendRate <= d.SendRate):
		return d, fmt.Errorf("min send rate is %v: it must be above 0 and at most the send rate of %v", d.MinSendRate, d.SendRate)
	case !(d.Radius >= 0 && d.Radius <= interp.MaxMagnitude):
		return d, fmt.Errorf("radius is %v: it must be from 0 to %g", d.Radius, interp.MaxMagnitude)
	case !(d.FullRateRadius >= 0 && d.FullRateRadius <= interp.MaxMagnitude):
		return d, fmt.Errorf("full rate radius is %v: it must be from 0 to %g", d.FullRateRadius, interp.MaxMagnitude)
	case d.Authenticate != nil && d.Identify != nil:
		return d, errors.New("both Authenticate and Identify are set: set only one")
	case d.Up > interp.YUp:
		return d, fmt.Errorf("up is %d: it must be ZUp or YUp", d.Up)
	case d.Lag < 0 || d.Lag > 2*time.Second:
		return d, fmt.Errorf("lag is %v: it must be from 0 to 2s", d.Lag)
	case d.RewindSlack < interp.Off || d.RewindSlack > time.Minute:
		return d, fmt.Errorf("rewind slack is %v: it must be Off or from 0 to 1m", d.RewindSlack)
	case d.History < interp.Off || d.History > time.Minute:
		return d, fmt.Errorf("history is %v: it must be Off or from 0 to 1m", d.History)
	}
	d.Limits, err = d.Limits.withDefaults()
	return d, err
}

// streamConfig returns what the server tells its clients, but for the variables.
func (c *ServerConfig) streamConfig(tickRate float64) wire.Config {
	return wire.Config{
		Interp: interp.Config{
			TickRate: tickRate, SendRate: c.SendRate, Curve: c.Curve,
			Extrapolation: interp.Estimated, SnapDistance: c.SnapDistance,
		},
		SourceRate: c.SendRate,
		Clock:      interp.ClockConfig{MinRatio: c.MinRatio, MaxRatio: c.MaxRatio},
		Up:         c.Up,
	}
}

func orDefaults(log *slog.Logger, now func() time.Time) (*slog.Logger, func() time.Time) {
	if log == nil {
		log = slog.New(slog.DiscardHandler)
	}
	if now == nil {
		now = time.Now
	}
	return log, now
}

// misuseLogger returns whom to tell of a mistake by the game that no call can return as
// an error. Those are told even where there is no Logger.
func (c *ServerConfig) misuseLogger() *slog.Logger {
	if c.Logger.Handler() == slog.DiscardHandler {
		return slog.Default()
	}
	return c.Logger
}
