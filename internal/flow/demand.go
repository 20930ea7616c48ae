package flow

import "math"

const (
	// Rates stay as they are while their stream takes from leastShare to mostShare of the
	// budget, since a change costs each entity several updates. Otherwise they aim between.
	leastShare, aimedShare, mostShare = 0.6, 0.75, 0.9
	// fullShare is the most that a stream may take for its rates to go back to full.
	fullShare = 0.85
	// besideBulk is the share of a link that updates get while bulk has waited for a second.
	besideBulk = 0.7
	// spread is by how many levels the furthest entity is lowered before the nearest is.
	spread = 3
	// sticky is how far, in levels, an entity keeps a level that is no longer its due.
	sticky = 0.2
	// firstCost is a guess at the bytes of an update, until some have been counted.
	firstCost = 4
	// emptySnapshot is about the bytes of a snapshot with no updates, and of its ping.
	emptySnapshot = 7
	// doubtAfter is for how many seconds a stream may fail to fit, before its cost is doubted.
	doubtAfter = 2
)

// Level is how many times an entity's rate is halved.
type Level = int

// Weight returns what an entity costs at a level, beside one at the full rate. A rarer
// update is less well predicted, and so longer.
func Weight(level Level) float64 { return (1 + 0.25*float64(level)) / float64(int(1)<<level) }

// Demand knows what one client's updates take, and lowers their rates until they fit a
// budget, the furthest first. The zero value lowers none.
type Demand struct {
	// pressure is 0 for none. With each 1 more, every entity is due one level more.
	pressure float64
	// fitted is the budget that it is for.
	fitted float64
	// cost is the bytes a snapshot of an entity at the full rate, or 0 if that is not known.
	cost float64
	// steadyBytes is the mean of the last snapshots that were steady. There have been
	// steady of them since the cost was last worked out.
	steadyBytes float64
	steady      int
	// These count the seconds for which updates, and bulk, have mostly had to wait.
	shortFor, bulkWaitsFor float64
}

// Observe takes a snapshot that was for an interval, in seconds. Steady says that its
// updates were the usual ones.
func (d *Demand) Observe(updateBytes int, steady, short, bulkWaits bool, interval float64) {
	if steady {
		d.steady++
		d.steadyBytes += (float64(updateBytes) - d.steadyBytes) / float64(min(d.steady, 8))
	}
	d.shortFor = count(d.shortFor, short, interval)
	d.bulkWaitsFor = min(count(d.bulkWaitsFor, bulkWaits, interval), 3)
}

func count(seconds float64, up bool, interval float64) float64 {
	if up {
		return seconds + interval
	}
	return max(seconds-interval, 0)
}

// Budget returns the bytes a snapshot for updates, on a link of some bytes a second.
func (d *Demand) Budget(rate, interval float64) float64 {
	if d.bulkWaitsFor > 1 {
		rate *= besideBulk
	}
	return max(rate*interval-emptySnapshot, 1)
}

// Pressed reports whether any rate is lowered.
func (d *Demand) Pressed() bool { return d.pressure > 0 }

// Squeezed reports whether a budget is well below the one that the rates are for.
func (d *Demand) Squeezed(budget float64) bool {
	return budget < 0.8*d.fitted || d.fitted == 0 && !math.IsInf(budget, 1)
}

// Relax is [Demand.Fit] for a link with no bound.
func (d *Demand) Relax() { d.pressure, d.fitted, d.shortFor = 0, math.Inf(1), 0 }

// Fit takes a budget, the weight of the active entities at their present levels, and the
// level that the game wants for each of those, nearest first. No level is above the lowest.
func (d *Demand) Fit(budget, weight float64, wanted []Level, lowest Level) {
	cost := d.learnCost(weight)
	share := func(pressure float64) float64 {
		sum := 0.0
		for n, level := range wanted {
			sum += Weight(max(level, min(int(due(pressure, float64(n)/float64(len(wanted)))), lowest)))
		}
		return sum * cost / budget
	}
	d.fitted = budget
	switch now := share(d.pressure); {
	case share(0) <= fullShare:
		d.pressure = 0
	case now > mostShare || now < leastShare:
		low, high := 0.0, float64(lowest+spread-1)
		for range 8 {
			if middle := (low + high) / 2; share(middle) > aimedShare {
				low = middle
			} else {
				high = middle
			}
		}
		d.pressure, d.steady = high, 0
	}
}

func (d *Demand) learnCost(weight float64) float64 {
	// The slowest entities take turns over eight snapshots.
	if d.steady >= 8 && weight > 0 {
		d.cost, d.steady = d.steadyBytes/weight, 0
	}
	if d.cost == 0 {
		d.cost = firstCost
	}
	if d.shortFor > doubtAfter {
		d.cost, d.shortFor = 1.25*d.cost, 0
	}
	return d.cost
}

// due returns the level, before it is rounded down, of an entity that has a share of the
// active ones nearer than itself.
func due(pressure, nearer float64) float64 { return max(pressure+1+spread*(nearer-1), 0) }

// Level returns the level of an entity that has one now, and has a share of the active
// entities nearer than itself.
func (d *Demand) Level(now Level, nearer float64) Level {
	if !d.Pressed() {
		return 0
	}
	level := due(d.pressure, min(nearer, 0.999))
	if level > float64(now)-sticky && level < float64(now+1)+sticky {
		return now
	}
	return int(level)
}
