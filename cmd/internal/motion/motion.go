package motion

import (
	"math"
	"sort"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// Motion is what a file holds.
type Motion struct {
	// Tracks has one track for each entity, the lowest id first.
	Tracks []Track
	// Seconds is the time from the file's first sample to its last.
	Seconds float64
	// Format, Columns, Clock and Rotation say how the file was understood.
	Format, Columns, Clock, Rotation string
	// Unused has the quoted names of the columns that were not read.
	Unused []string
	// Notes lists what was left out or filled in.
	Notes []string

	fromDegrees bool // whether the positions were latitudes and longitudes
}

// Track is one entity's samples, in order of time. It is never empty.
type Track struct {
	ID      string
	Samples []Sample
	// Teleports has, in order, the times of the samples that the entity jumps to.
	Teleports []float64
}

// Sample is a pose at a time, in seconds from the file's first sample.
type Sample struct {
	Time float64
	interp.Pose
}

// Samples counts the samples of all tracks.
func (m *Motion) Samples() int {
	n := 0
	for _, t := range m.Tracks {
		n += len(t.Samples)
	}
	return n
}

// Teleports counts the teleports of all tracks.
func (m *Motion) Teleports() int {
	n := 0
	for _, t := range m.Tracks {
		n += len(t.Teleports)
	}
	return n
}

// Bounds returns the corners of the box that holds every sample.
func (m *Motion) Bounds() (low, high mgl64.Vec3) { return bounds(m.Tracks...) }

func bounds(tracks ...Track) (low, high mgl64.Vec3) {
	low = tracks[0].Samples[0].Position
	high = low
	for _, t := range tracks {
		for _, s := range t.Samples {
			for axis, v := range s.Position {
				low[axis], high[axis] = min(low[axis], v), max(high[axis], v)
			}
		}
	}
	return low, high
}

// extent is the diagonal of the box that holds the track.
func (t *Track) extent() float64 {
	low, high := bounds(*t)
	return high.Sub(low).Len()
}

// Rate returns the usual number of samples a second in a track, or 0 if no
// track has two.
func (m *Motion) Rate() float64 {
	if step := medianStep(m.Tracks); step > 0 {
		return 1 / step
	}
	return 0
}

// Leg counts the teleports up to and at a time.
func (t *Track) Leg(seconds float64) int {
	return sort.Search(len(t.Teleports), func(i int) bool { return t.Teleports[i] > seconds })
}

// At returns the pose at a time, on a straight line between the two samples
// around it. Before the first sample, after the last, and between the two ends
// of a teleport it stands still.
func (t *Track) At(seconds float64) interp.Pose {
	s := t.Samples
	next := sort.Search(len(s), func(i int) bool { return s[i].Time > seconds })
	if next == 0 || next == len(s) {
		return s[max(next-1, 0)].Pose
	}
	a, b := &s[next-1], &s[next]
	if t.Leg(a.Time) != t.Leg(b.Time) {
		return a.Pose
	}
	part := (seconds - a.Time) / (b.Time - a.Time)
	end := b.Rotation.Scale(math.Copysign(1, a.Rotation.Dot(b.Rotation)))
	return interp.Pose{
		Position: a.Position.Add(b.Position.Sub(a.Position).Mul(part)),
		Rotation: mgl64.QuatSlerp(a.Rotation, end, part),
	}
}

// medianStep returns the median gap between unequal times in sorted tracks.
func medianStep(tracks []Track) float64 {
	var steps []float64
	for _, t := range tracks {
		for i := 1; i < len(t.Samples); i++ {
			if step := t.Samples[i].Time - t.Samples[i-1].Time; step > 0 {
				steps = append(steps, step)
			}
		}
	}
	if len(steps) == 0 {
		return 0
	}
	sort.Float64s(steps)
	return steps[len(steps)/2]
}
