package motion

import (
	"fmt"
	"slices"
)

// A file does not mark a respawn, so a step is taken for a teleport when nothing
// else in its track explains it. It must pass all three of these.
const (
	// timesNearby is how much faster it is than the steps around it, which a
	// kicked ball or a dash is not.
	timesNearby = 10
	// timesUsual is how much faster it is than the track's usual movement, which a
	// snap to a ledge is not, nor a slow sensor's update in a fast log.
	timesUsual = 20
	// leastShare is its length as a share of the track's extent, which a sensor's
	// twitch at rest does not reach.
	leastShare = 0.01

	// nearbySteps is how many steps on each side are around a step.
	nearbySteps = 3
)

// markTeleports fills in each track's Teleports, and returns a note if it found
// any. distance is the option that takes the place of the rule above.
func markTeleports(tracks []Track, distance *float64) (note string) {
	count, first := 0, 0.0
	for i := range tracks {
		t := &tracks[i]
		if distance == nil {
			t.Teleports = t.unexplainedSteps()
		} else if *distance > 0 {
			t.Teleports = t.stepsWhere(func(step int) bool { return t.stepLength(step) > *distance })
		}
		if len(t.Teleports) > 0 && (count == 0 || t.Teleports[0] < first) {
			first = t.Teleports[0]
		}
		count += len(t.Teleports)
	}
	if count == 0 {
		return ""
	}
	note = fmt.Sprintf("found %s, the first at %.6g s", plural(count, "teleport"), first)
	if distance == nil {
		note += "; --teleport-distance says how long a step must be to count, and 0 finds none"
	}
	return note
}

// stepLength is the distance from a sample to the next.
func (t *Track) stepLength(step int) float64 {
	return t.Samples[step+1].Position.Sub(t.Samples[step].Position).Len()
}

// stepsWhere returns the times at which the chosen steps end.
func (t *Track) stepsWhere(chosen func(step int) bool) (times []float64) {
	for step := range len(t.Samples) - 1 {
		if chosen(step) {
			times = append(times, t.Samples[step+1].Time)
		}
	}
	return times
}

func (t *Track) unexplainedSteps() []float64 {
	if len(t.Samples) < 4 { // too few to say what is usual
		return nil
	}
	// Samples that were stamped in a burst are not fast for that.
	interval := medianStep([]Track{*t})
	speeds := make([]float64, len(t.Samples)-1)
	for i := range speeds {
		speeds[i] = t.stepLength(i) / max(t.Samples[i+1].Time-t.Samples[i].Time, interval)
	}
	moving := slices.DeleteFunc(slices.Clone(speeds), func(v float64) bool { return v == 0 })
	if len(moving) == 0 {
		return nil
	}
	slices.Sort(moving)
	usual, extent := moving[(len(moving)-1)/2], t.extent()
	return t.stepsWhere(func(i int) bool {
		return speeds[i] > timesUsual*usual && t.stepLength(i) > leastShare*extent && speeds[i] > timesNearby*nearbySpeed(speeds, i)
	})
}

// nearbySpeed returns the second highest speed around a step. The highest may be
// a teleport too, as when a game parks the dead somewhere for a frame.
func nearbySpeed(speeds []float64, step int) float64 {
	var highest, second float64
	for i := max(step-nearbySteps, 0); i <= min(step+nearbySteps, len(speeds)-1); i++ {
		if i != step {
			highest, second = max(highest, speeds[i]), max(second, min(highest, speeds[i]))
		}
	}
	return second
}
