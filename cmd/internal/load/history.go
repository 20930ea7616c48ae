package load

import (
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// What a run keeps for its report has a fixed size, however long it lasts.
const (
	maxMoments = 400
	maxPlots   = 4
	plotFrames = 12 * frameRate
)

// Moment is what the observer saw during a short stretch of the run.
type Moment struct {
	Seconds float64
	// Delay is in milliseconds, Depth in waypoints for each entity, Starved in
	// percent, Error in units, and Heap in megabytes.
	Delay, Depth, Starved, Error, Heap float64
}

// A history sums the observer's frames into moments.
type history struct {
	stretch time.Duration
	sums    []momentSum
}

type momentSum struct{ frames, delay, samples, depth, starved, worst, heap float64 }

func newHistory(length time.Duration) history {
	return history{max(length/maxMoments, 50*time.Millisecond), make([]momentSum, maxMoments+1)}
}

func (h *history) add(elapsed, delay time.Duration, stats interp.Stats, worst float64, heap func() float64) {
	s := &h.sums[min(int(elapsed/h.stretch), maxMoments)]
	if s.frames == 0 {
		s.heap = heap()
	}
	s.frames++
	s.delay += milliseconds(delay)
	s.samples += float64(stats.Samples)
	s.depth += float64(stats.Depth)
	s.starved += float64(stats.Starved)
	s.worst = max(s.worst, worst)
}

// moments returns each stretch that had frames, and the mean delay and depth of all.
func (h *history) moments() (moments []Moment, delay, depth float64) {
	var all momentSum
	for i, s := range h.sums {
		if s.frames > 0 {
			moments = append(moments, Moment{
				Seconds: float64(i) * h.stretch.Seconds(), Delay: s.delay / s.frames, Error: s.worst, Heap: s.heap,
				Depth: ratio(s.depth, s.samples), Starved: 100 * ratio(s.starved, s.samples),
			})
		}
		all.frames, all.delay, all.samples, all.depth = all.frames+s.frames, all.delay+s.delay, all.samples+s.samples, all.depth+s.depth
	}
	return moments, ratio(all.delay, all.frames), ratio(all.depth, all.samples)
}

// Plot is the first seconds of one entity, in absolute positions.
type Plot struct {
	Name                  string
	True, Received, Drawn []mgl64.Vec3
}

// plotFor starts a plot for the first entity of each sort that is worth a look.
func (o *observer) plotFor(p truePath) *Plot {
	name := "An entity of the server's"
	switch {
	case p.player > 0:
		name = "A relayed player"
	case p.Ship != nil && p.Path(0).Aboard:
		return nil
	case p.Ship != nil:
		name = "A passenger who boards a ship"
	case p.Kind == "stop":
		name = "A bot that stops and starts"
	}
	if len(o.plots) == maxPlots || slices.ContainsFunc(o.plots, func(p *Plot) bool { return p.Name == name }) {
		return nil
	}
	room := func() []mgl64.Vec3 { return make([]mgl64.Vec3, 0, plotFrames) }
	o.plots = append(o.plots, &Plot{name, room(), room(), room()})
	return o.plots[len(o.plots)-1]
}

func (p *Plot) wants() bool { return p != nil && max(len(p.Drawn), len(p.Received)) < plotFrames }

func (p *Plot) addFrame(truth, drawn mgl64.Vec3) {
	if p.wants() {
		p.True, p.Drawn = append(p.True, truth), append(p.Drawn, drawn)
	}
}

func (p *Plot) addWaypoint(at mgl64.Vec3) {
	if p.wants() {
		p.Received = append(p.Received, at)
	}
}
