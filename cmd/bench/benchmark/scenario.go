package benchmark

import (
	"slices"

	"github.com/driftless/driftless/interp"
)

// scenario is a kind of world. The zero value of each field is as in "moving".
type scenario struct {
	name, about string
	sizes       []int
	config      interp.Config
	// early moves the render tick forward from 100 ms behind, in ticks.
	early float64
	// slack is how far a pose may be from the straight line between its
	// waypoints, in units and in radians.
	slack float64

	// burst, if set, holds the updates back and lets that many through at once.
	burst int

	// server makes a frame one tick of a netsync server. Of the fields that
	// describe a world, it heeds only resting.
	server bool

	shuffled, ships, resting, churn, wire bool
	// mixed is the world of a real game. Its snapshots come from a server, and one a second is late.
	mixed bool
	// effort is about how many seconds it takes at the default size, to say how long is left.
	effort float64
	// depth, if set, makes a frame one Shift, over buffers of that many waypoints.
	depth int
}

const defaultSize = 100_000

var scenarios = []scenario{
	{name: "moving", effort: 7, about: "every entity moves and turns", sizes: []int{1000, 10_000, 100_000, 1_000_000}},
	{
		name: "game", effort: 30, about: "a real client's frame: binary snapshots, the smooth curve, rest, ships, variables, churn and late snapshots",
		config: interp.Config{Curve: interp.Smooth}, wire: true, mixed: true, slack: 0.3,
	},
	{name: "shuffled", effort: 12, about: "waypoints are pushed one by one, in random order", shuffled: true},
	{name: "smooth", effort: 6, about: "the smooth curve", config: interp.Config{Curve: interp.Smooth}, slack: 0.02},
	{
		name: "starved", effort: 7, about: "the link stalls: everything extrapolates, and is corrected by a burst every 200 ms",
		config: interp.Config{Extrapolation: interp.Estimated}, early: 2.25, burst: 4, slack: 1.5,
	},
	{
		name: "correcting", effort: 9, about: "every waypoint is late: everything extrapolates, and is corrected every 50 ms",
		config: interp.Config{Extrapolation: interp.Estimated}, early: 2.25, slack: 0.3,
	},
	{name: "passengers", effort: 7, about: "nine in ten ride on moving ships", ships: true},
	{name: "resting", effort: 3, about: "95% are at rest", resting: true},
	{name: "churn", effort: 15, about: "1% are replaced each second, and they send at 20, 10 or 5 Hz", churn: true, early: -3},
	{name: "receive", effort: 15, about: "binary snapshots in, transforms out", wire: true, slack: 0.01},
	{name: "shift", effort: 1, about: "a frame is one Shift, with 3 waypoints buffered", depth: 3},
	{name: "shift-deep", effort: 7, about: "a frame is one Shift, with 48 waypoints buffered", depth: 48},
	{name: "serve", effort: 2, about: "every entity moves, and each of 10 clients sees about 100", server: true},
	{name: "serve-resting", effort: 1, about: "as serve, but only 1% and the clients' own entities move", server: true, resting: true},
}

// serverFigures says how to read the figures of a server scenario.
const serverFigures = `A frame is a server's tick, with one send. Bytes are the server's live heap with a
full second of rewind, without the arche world's own memory or the benchmark's input.`

// scenarioNamed returns nil for an unknown name.
func scenarioNamed(name string) *scenario {
	i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == name })
	if i < 0 {
		return nil
	}
	return &scenarios[i]
}

// The variants.
const (
	driftless   = "driftless"
	pureGo      = "purego"
	parallel    = "parallel"
	textbook    = "textbook"
	handwritten = "handwritten"
	arrays      = "arrays"
	floor       = "floor"
)

var allVariants = []string{driftless, pureGo, parallel, textbook, handwritten, arrays, floor}

// variants returns the variants to run: those of the asked ones that the scenario
// has, or its usual ones if none are asked for.
func (s *scenario) variants(asked []string) []string {
	switch {
	case s.server && len(asked) > 0 && !slices.Contains(asked, driftless):
		return nil
	case s.server:
		return []string{driftless}
	case len(asked) > 0:
		return asked
	case s.churn || s.depth > 0:
		return []string{driftless, textbook, floor}
	case s.mixed:
		return []string{driftless, textbook, handwritten, arrays, floor}
	case s.name == "moving" || s.shuffled:
		return allVariants
	}
	return []string{driftless, pureGo, parallel, textbook, floor}
}

// baseline returns what the textbook, handwritten, arrays and floor variants run. They
// know only straight lines in the world, so that is mostly "moving".
func (s *scenario) baseline() *scenario {
	if s.shuffled || s.depth > 0 {
		return s
	}
	return &scenarios[0]
}
