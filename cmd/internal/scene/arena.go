package scene

import (
	"math"
	"math/rand/v2"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/bots"
)

// An arena is a square about the origin, over which bots are scattered.
type arena struct {
	*Scene
	side float64
}

func newArena(s *Scene) arena {
	population := float64(s.population())
	if !s.limitsSight() {
		return arena{s, s.Radius / 2}
	}
	// What is in sight stays so a little past the radius.
	sight := 1.03 * s.Radius
	low, high := sight/2, sight*math.Sqrt(math.Pi*population)
	for range 50 {
		// The chance that two points of a square are within sight, edges allowed for.
		side := (low + high) / 2
		if r := sight / side; r > 1 || population*(math.Pi*r*r-8*r*r*r/3+r*r*r*r/2) > float64(s.Visible) {
			low = side
		} else {
			high = side
		}
	}
	return arena{s, low}
}

func (s *Scene) limitsSight() bool { return s.Visible > 0 && s.Visible < s.population()-1 }

// The groups of bots, each with random numbers of its own.
const (
	groupPlayers = iota
	groupEntities
	groupShips
)

// spot returns a home and a phase, which depend on no other bot.
func (a arena) spot(group, n int) (home mgl64.Vec3, phase float64) {
	dice := rand.New(rand.NewPCG(a.Seed, uint64(group)<<32|uint64(n)))
	return mgl64.Vec3{(dice.Float64() - 0.5) * a.side, (dice.Float64() - 0.5) * a.side, 0}, dice.Float64()
}

// bot returns the nth player or entity.
func (a arena) bot(group, n int) *bots.Bot {
	home, phase := a.spot(group, n)
	if a.Motion == nil {
		path, _ := bots.Pattern(a.Pattern, home, phase) // Validate has checked the name
		return &bots.Bot{Kind: a.Pattern, Path: path}
	}
	if group == groupPlayers {
		n += a.Entities
	}
	recorded := bots.Recorded(a.Motion, n, a.Entities+a.Clients)
	if !a.limitsSight() {
		return &bots.Bot{Path: recorded}
	}
	toHome := home.Sub(recorded(0).Position)
	return &bots.Bot{Path: func(t float64) bots.Place {
		p := recorded(t)
		p.Position = p.Position.Add(toHome)
		return p
	}}
}
