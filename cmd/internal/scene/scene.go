package scene

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/cmd/internal/motion"
	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

// Limits on a scene.
const (
	maxEntities = 100_000
	maxShips    = 10_000
	maxTickRate = 240
	// maxSightings bounds clients × the entities that each sees, and so keeps a
	// run within a few gigabytes. A client that draws them takes ten times the memory.
	maxSightings, maxDrawnSightings = 25_000_000, 2_500_000
)

// Scene says what moves in a scenario. Errors name its fields by the flags that set them.
type Scene struct {
	// The scenario's clients each move a player. The observer is one more.
	*loadsim.Scenario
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
	// Workers, if any, split the world. They share the clients, entities and ships.
	Workers int
	// Predict has the server move the players by their commands, and shove each of them Pushes times.
	Predict bool
	Pushes  int

	// These are of the run's own server.
	TickRate, SendRate, Precision float64
	Curve                         interp.Curve

	// MaxError is the limit on the steady error, or nil for the default.
	MaxError *float64
}

// Install checks the scene, and makes it its scenario's game.
func (s *Scene) Install() error {
	if err := cmp.Or(s.Validate(), s.validate()); err != nil {
		return err
	}
	s.WarmUp = min(time.Duration(s.population())*2*time.Millisecond, time.Second)
	if s.Predict {
		s.FrameRate, s.Sight, s.WarmUp = loadsim.ObserverRate, loadsim.WholeSight, s.WarmUp+loadsim.GameWarmUp(s.Link)
	}
	s.NewGame = func(run *loadsim.Run) (*loadsim.Game, error) {
		scene := *s
		scene.Scenario = run.Scenario // a ramp has other clients in each
		if err := scene.validate(); err != nil {
			return nil, err
		}
		return newPlay(&scene, run).game(), nil
	}
	return nil
}

func (s *Scene) validate() error {
	err := cmp.Or(s.validateWorkers(), loadsim.CheckRanges(
		loadsim.Range{Flag: "entities", Value: float64(s.Entities), High: maxEntities},
		loadsim.Range{Flag: "ships", Value: float64(s.Ships), High: maxShips},
		loadsim.Range{Flag: "visible", Value: float64(s.Visible), High: maxEntities},
		loadsim.Range{Flag: "radius", Value: s.Radius, Low: 20, High: 1e6},
		loadsim.Range{Flag: "tick-rate", Value: s.TickRate, Low: 1, High: maxTickRate},
		loadsim.Range{Flag: "send-rate", Value: s.SendRate, Low: 1, High: s.TickRate},
		loadsim.Range{Flag: "precision", Value: s.Precision, Low: 1e-6, High: 1},
	))
	visible, most := s.population(), maxSightings
	if s.limitsSight() {
		visible = s.Visible
	}
	if s.Predict {
		most = maxDrawnSightings
	}
	switch clients := s.Clients / max(s.Share.Of, 1); {
	case err != nil:
		return err
	case float64(clients)*float64(visible) > float64(most):
		return fmt.Errorf("%d clients that see %d entities each are more than %d in all: lower --visible or --clients", clients, visible, most)
	case s.population() == 0:
		return errors.New("nothing would move: give --clients, --entities or --ships")
	case s.URL != "" && s.population() > s.Clients:
		return errors.New("--entities and --ships are the server's own, so they cannot go with --url: use --clients")
	case s.MaxError != nil && !(*s.MaxError >= 0):
		return errors.New("--max-error must be zero or more")
	}
	if _, err := bots.Pattern(s.Pattern, [3]float64{}, 0); err != nil {
		return err
	}
	return s.validatePrediction()
}

// population counts the entities that move.
func (s *Scene) population() int {
	n := s.Clients + s.Entities + s.Ships*len(bots.Ferry([3]float64{}, 0))
	if s.Cast {
		n += len(bots.Cast())
	}
	return n
}

func (s *Scene) serverConfig() netsync.ServerConfig {
	c := netsync.ServerConfig{
		Relay: true, SendRate: s.SendRate, MinSendRate: s.SendRate, Precision: s.Precision, Curve: s.Curve,
		History: interp.Off, // nobody shoots
		Limits:  netsync.Limits{Clients: 2*s.Clients + 16, Visible: 2*s.population() + 16},
	}
	if s.limitsSight() {
		c.Radius = s.Radius
	}
	return c
}
