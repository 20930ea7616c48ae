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
	// reserve is how many times the pressure each of the stalest levels takes.
	reserve = 4
	// sticky is how far, in levels, an entity keeps a level that is no longer its due.
	sticky = 0.2
	// firstCost is a guess at the bytes of an update, until some have been counted.
	firstCost, leastCost = 4, 0.25
	// bytesPerHalving is by about how much an update grows each time that its rate is halved.
	bytesPerHalving = 1.15
	// changeCost is about the bytes that a change of rate takes.
	changeCost = 30
	// steadySnapshots is how many the cost is taken from, since slow entities take turns.
	steadySnapshots = 12
	// emptySnapshot is about the bytes of a snapshot with no updates, and of its ping.
	emptySnapshot = 7
	// doubtAfter is for how many seconds a stream may fail to fit, before its cost is doubted.
	doubtAfter = 4.0
	// overloadLasts is for how many seconds an update that had to wait counts.
	overloadLasts = 0.5
)

// UsualGap bounds the time between two updates of an entity that is slowed, in seconds.
// longestGap does so on a link that has no room for that.
const UsualGap, longestGap = 0.4, 0.8

// Level is a place in the list of rates, from 0 for a client's own.
type Level = int

// divisors holds what each level divides a client's rate by.
var divisors = [...]int{1, 2, 4, 8, 12, 16, 24, 32, 48, 64}

// Divisor returns what a level divides a client's rate by.
func Divisor(level Level) int { return divisors[level] }

// LevelFor returns the slowest level that divides a rate by no more than a number.
func LevelFor(divisor float64) (level Level) {
	for level+1 < len(divisors) && float64(divisors[level+1]) <= divisor+1e-9 {
		level++
	}
	return level
}

// Census counts entities by their levels.
type Census [len(divisors)]int

// bytes returns what they take of a snapshot, as so many times the cost of an update at the
// full rate and so many bytes more. A rarer update is less well predicted.
func (c *Census) bytes() (times, more float64) {
	for level, count := range c {
		share := float64(count) / float64(divisors[level])
		times += share
		more += share * bytesPerHalving * math.Log2(float64(divisors[level]))
	}
	return times, more
}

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
	// recentBytes is the mean of the last snapshots, steady or not.
	recentBytes float64
	// These count the seconds for which updates, and bulk, have mostly had to wait.
	shortFor, bulkWaitsFor float64
	// overloadedFor is for how many more seconds the link counts as overloaded.
	overloadedFor float64
	// Levels beyond usual are the stalest, and there is none beyond lowest.
	usual, lowest Level
}

// Observe takes a snapshot that was for an interval, in seconds. Steady says that its
// updates were the usual ones.
func (d *Demand) Observe(updateBytes int, steady, short, bulkWaits bool, interval float64) {
	if steady {
		d.steady++
		d.steadyBytes += (float64(updateBytes) - d.steadyBytes) / float64(min(d.steady, steadySnapshots))
	}
	d.recentBytes += (float64(updateBytes) - d.recentBytes) / 8
	d.shortFor, d.overloadedFor = count(d.shortFor, short, interval), d.overloadedFor-interval
	if short {
		d.overloadedFor = overloadLasts
	}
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

// Raises returns how many rates can be raised over some snapshots, with what a budget leaves.
func (d *Demand) Raises(budget float64, snapshots int) int {
	if d.Overloaded() {
		return 0
	}
	return int(min(max((mostShare*budget-d.recentBytes)*float64(snapshots)/changeCost, 1), Unbounded))
}

// Pressed reports whether any rate is lowered.
func (d *Demand) Pressed() bool { return d.pressure > 0 }

// Overloaded reports whether rates are lowered, and updates have lately had to wait.
func (d *Demand) Overloaded() bool { return d.Pressed() && d.overloadedFor > 0 }

// Squeezed reports whether a budget is well below the one that the rates are for.
func (d *Demand) Squeezed(budget float64) bool {
	return budget < 0.8*d.fitted || d.fitted == 0 && !math.IsInf(budget, 1)
}

// Relax is [Demand.Fit] for a link with no bound.
func (d *Demand) Relax() { d.pressure, d.fitted, d.shortFor = 0, math.Inf(1), 0 }

// Fit takes a budget, the active entities at their present levels, and the level that the
// game wants for each of those, nearest first. There are some snapshots a second.
func (d *Demand) Fit(budget float64, present *Census, wanted []Level, rate float64) {
	cost := d.learnCost(present)
	d.usual, d.lowest = LevelFor(UsualGap*rate), LevelFor(longestGap*rate)
	share := func(pressure float64) float64 {
		var census Census
		for n, level := range wanted {
			census[max(level, int(d.due(pressure, float64(n)/float64(len(wanted)))))]++
		}
		times, more := census.bytes()
		return (times*cost + more) / budget
	}
	if d.Squeezed(budget) {
		d.overloadedFor = overloadLasts
	}
	d.fitted = budget
	switch now := share(d.pressure); {
	case share(0) <= fullShare:
		d.pressure = 0
	case now > mostShare || now < leastShare && d.shortFor == 0:
		low, high := 0.0, float64(d.usual+spread+reserve*(d.lowest-d.usual))
		for range 9 {
			if middle := (low + high) / 2; share(middle) > aimedShare {
				low = middle
			} else {
				high = middle
			}
		}
		d.pressure, d.steady = high, 0
	}
}

func (d *Demand) learnCost(present *Census) float64 {
	if times, more := present.bytes(); d.steady >= steadySnapshots && times > 0 {
		d.cost, d.steady = max((d.steadyBytes-more)/times, leastCost), 0
	}
	if d.cost == 0 {
		d.cost = firstCost
	}
	if d.shortFor > doubtAfter {
		d.cost, d.shortFor = 1.25*d.cost, doubtAfter/2
	}
	return d.cost
}

// due returns the level, before it is rounded down, of an entity that has a share of the
// active ones nearer than itself.
func (d *Demand) due(pressure, nearer float64) float64 {
	level, edge := max(pressure+1+spread*(nearer-1), 0), float64(d.usual)+0.5
	if level < edge {
		return level
	}
	return min(edge+(level-edge)/reserve, float64(d.lowest)+0.5)
}

// Level returns the level of an entity that has one now, and has a share of the active
// entities nearer than itself.
func (d *Demand) Level(now Level, nearer float64) Level {
	if !d.Pressed() {
		return 0
	}
	level := d.due(d.pressure, min(nearer, 0.999))
	if level > float64(now)-sticky && level < float64(now+1)+sticky {
		return now
	}
	return int(level)
}
