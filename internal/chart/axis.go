package chart

import (
	"math"
	"strconv"
)

// An axis maps values from low to high onto pixels from start to end.
type axis struct {
	low, high  float64
	start, end float64
	log        bool
	// gap is the least room between two ticks, in pixels.
	gap float64
}

func newAxis(start, end float64, log bool) axis {
	return axis{low: math.Inf(1), high: math.Inf(-1), start: start, end: end, log: log, gap: 40}
}

// shows reports whether a value has a place on an axis of this kind.
func (a *axis) shows(v float64) bool {
	return !math.IsNaN(v) && !math.IsInf(v, 0) && (v > 0 || !a.log)
}

func (a *axis) include(v float64) {
	if a.shows(v) {
		a.low, a.high = min(a.low, v), max(a.high, v)
	}
}

// open gives an axis with one value, or none, some length.
func (a *axis) open() {
	if a.low > a.high {
		a.low, a.high = 1, 1
	}
	if a.high-a.low <= 1e-12*math.Abs(a.high) {
		a.high = a.low + max(math.Abs(a.low), 1)
	}
}

// round widens the axis to end on ticks.
func (a *axis) round() {
	a.open()
	if a.log {
		// A bar of the least value must still have some height.
		a.low, a.high = math.Pow(10, math.Floor(math.Log10(a.low*0.9))), math.Pow(10, math.Ceil(math.Log10(a.high)))
		return
	}
	step := a.step()
	a.low, a.high = math.Floor(a.low/step)*step, math.Ceil(a.high/step)*step
}

// step is 1, 2 or 5 times a power of ten, and leaves the gap.
func (a *axis) step() float64 {
	least := (a.high - a.low) * max(a.gap/math.Abs(a.end-a.start), 1.0/7)
	power := math.Pow(10, math.Floor(math.Log10(least)))
	for _, k := range []float64{1, 2, 5} {
		if k*power >= least {
			return k * power
		}
	}
	return 10 * power
}

func (a *axis) ticks() []float64 {
	var ticks []float64
	if a.log {
		for power := math.Ceil(math.Log10(a.low) - 1e-9); power <= math.Log10(a.high)+1e-9; power++ {
			ticks = append(ticks, math.Pow(10, power))
		}
		return ticks
	}
	step := a.step()
	for n := math.Ceil(a.low/step - 1e-9); n <= a.high/step+1e-9 && len(ticks) < 20; n++ {
		ticks = append(ticks, n*step+0) // adding 0 turns -0 into 0
	}
	return ticks
}

func (a *axis) place(v float64) float64 {
	part := (v - a.low) / (a.high - a.low)
	if a.log {
		part = math.Log(v/a.low) / math.Log(a.high/a.low)
	}
	return a.start + part*(a.end-a.start)
}

// format writes a tick with as many decimals as tell it from the next.
func (a *axis) format(tick float64) string {
	finest := tick
	if !a.log {
		finest = a.step()
	}
	return strconv.FormatFloat(tick, 'f', max(0, int(-math.Floor(math.Log10(finest)+1e-9))), 64)
}
