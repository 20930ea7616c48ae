package load

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/cmd/internal/motion"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

// Limits on a scenario.
const (
	// MaxClients stays below the ports that one address has for loopback.
	MaxClients  = 20_000
	maxEntities = 100_000
	maxShips    = 10_000
	maxDuration = 7 * 24 * time.Hour
	maxTickRate = 240
	// maxSightings bounds clients × the entities that each sees, and so keeps a
	// run within a few gigabytes. A whole client takes ten times the memory.
	maxSightings, maxVirtualSightings = 25_000_000, 2_500_000
)

// Scenario says what to run. Errors name its fields by the flags that set them.
type Scenario struct {
	Duration time.Duration
	Seed     uint64
	// Virtual runs in virtual time, with no sockets.
	Virtual bool
	// URL is a relay to use in place of a server in this process.
	URL, Token string

	// Clients each move a player. The observer is one more.
	Clients int
	// Entities and Ships are the server's own. Cast adds one bot of each
	// pattern, a ship with passengers, and shifts of the origin.
	Entities, Ships int
	Cast            bool
	// Pattern is how players and entities move, unless there is Motion.
	Pattern string
	Motion  *motion.Motion
	// Variables makes the bots carry their gait.
	Variables bool
	// Visible is about how many entities lie within Radius of each. With zero,
	// everybody sees everything.
	Visible int
	Radius  float64
	// Churn is the share of clients and entities that is replaced each second.
	Churn float64
	// Workers, if any, split the world. They share the clients, entities and ships.
	Workers int
	// Predict has the server move the players by their commands, and shove each of them Pushes times.
	Predict bool
	Pushes  int

	TickRate, SendRate, Precision float64
	Link                          nettest.Link
	Protocol                      netsync.Protocol // the observer's
	Curve                         interp.Curve
	Delay                         interp.Delay

	Thresholds Thresholds
	// Record receives the observer's recording.
	Record io.Writer
	// Progress, if set, is told now and then what the run is doing, and what
	// share of that is done.
	Progress func(doing string, done float64)
}

// Validate returns an error that names the first flag at fault.
func (s *Scenario) Validate() error {
	if err := s.validateWorkers(); err != nil {
		return err
	}
	for _, r := range []struct {
		flag             string
		value, low, high float64
	}{
		{"clients", float64(s.Clients), 0, MaxClients},
		{"entities", float64(s.Entities), 0, maxEntities},
		{"ships", float64(s.Ships), 0, maxShips},
		{"visible", float64(s.Visible), 0, maxEntities},
		{"radius", s.Radius, 20, 1e6},
		{"churn", s.Churn, 0, 1},
		{"tick-rate", s.TickRate, 1, maxTickRate},
		{"send-rate", s.SendRate, 1, s.TickRate},
		{"precision", s.Precision, 1e-6, 1},
	} {
		if !(r.value >= r.low && r.value <= r.high) {
			return fmt.Errorf("--%s is %.10g: it must be from %.10g to %.10g", r.flag, r.value, r.low, r.high)
		}
	}
	visible, most := s.population(), maxSightings
	if s.limitsSight() {
		visible = s.Visible
	}
	if s.Virtual || s.Predict {
		most = maxVirtualSightings
	}
	switch {
	case float64(s.Clients)*float64(visible) > float64(most):
		return fmt.Errorf("%d clients that see %d entities each are more than %d in all: lower --visible or --clients", s.Clients, visible, most)
	case s.Duration < 100*time.Millisecond || s.Duration > maxDuration:
		return fmt.Errorf("--duration is %v: it must be from 100ms to %v", s.Duration, maxDuration)
	case s.population() == 0:
		return errors.New("nothing would move: give --clients, --entities or --ships")
	case s.URL != "" && s.Virtual:
		return errors.New("--virtual has no sockets, so it cannot reach --url: use one")
	case s.URL != "" && s.population() > s.Clients:
		return errors.New("--entities and --ships are the server's own, so they cannot go with --url: use --clients")
	}
	if _, err := bots.Pattern(s.Pattern, [3]float64{}, 0); err != nil {
		return err
	}
	return cmp.Or(s.validatePrediction(), s.Link.Validate(), s.Thresholds.validate())
}

// population counts the entities that move.
func (s *Scenario) population() int {
	n := s.Clients + s.Entities + s.Ships*len(bots.Ferry([3]float64{}, 0))
	if s.Cast {
		n += len(bots.Cast())
	}
	return n
}

// sockets counts the connections beside the observer's. One only times the snapshots, if no light player does.
func (s *Scenario) sockets() int {
	if s.Predict {
		return s.Clients + 1
	}
	return max(s.Clients, 1)
}

func (s *Scenario) interval() time.Duration { return seconds(1 / s.SendRate) }

// warmUp is how long the clocks and queues settle before anything counts.
func (s *Scenario) warmUp() time.Duration {
	crowd := min(time.Duration(s.population())*2*time.Millisecond, time.Second)
	if s.Predict {
		crowd += time.Second + 4*s.Link.Latency // a player has to ask to be a sailor
	}
	return 6*s.interval() + 6*s.Link.Latency + crowd
}

func (s *Scenario) progress(doing string, done float64) {
	if s.Progress != nil {
		s.Progress(doing, done)
	}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
