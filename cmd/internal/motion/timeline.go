package motion

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

var (
	secondsIn = map[string]float64{"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600, "days": 86400}

	errNoTimes = errors.New("give the frames a second with --rate HZ, or a file of times with --times FILE")
)

// kitti360Rate is the frames a second of KITTI-360, whose poses each begin with
// the number of their frame.
const kitti360Rate = 10

// A clock is where the rows' times come from: a column, a file of times, or
// with neither the order of each entity's rows.
type clock struct {
	column column
	times  []float64
	frames bool // whether it counts frames
	// spelled is how many times were dates or times of day, not plain numbers.
	spelled  int
	calendar calendar
}

// chooseClock prefers what the user gave to what the file has, and times to frames.
func (t *table) chooseClock() error {
	c, o := &t.columns, t.options
	t.clock.calendar.order = o.DateOrder
	switch {
	case o.Times != "":
		c[roleTime], c[roleFrame] = column{}, column{}
	case c[roleTime].found() && (o.Rate == 0 || !c[roleFrame].found()):
		t.clock.column, c[roleFrame] = c[roleTime], column{}
		return nil
	case o.Rate != 0:
		t.clock.column, t.clock.frames, c[roleTime] = c[roleFrame], true, column{}
	case c[roleFrame].found():
		return fmt.Errorf("%v holds frame numbers, not times: give the frames a second with --rate HZ", c[roleFrame])
	default:
		return fmt.Errorf("the rows have no times: %w", errNoTimes)
	}
	c[roleDate], c[roleNanos] = column{}, column{}
	return nil
}

// readTime returns a row's time. earlier is how many rows its entity has had.
func (t *table) readTime(cells []string, earlier int) (float64, error) {
	k, c := &t.clock, &t.columns
	switch {
	case t.options.Times != "":
		if t.rows > len(k.times) {
			return 0, fmt.Errorf("this is row %d, but %s holds only %d times: it needs one for each row", t.rows, t.options.Times, len(k.times))
		}
		return k.times[t.rows-1], nil
	case !k.column.found():
		return float64(earlier), nil
	}
	v, err := t.number(k.column, cells)
	if errors.Is(err, errNotNumber) && !k.frames {
		cell := strings.TrimSpace(c[roleDate].of(cells) + " " + k.column.of(cells))
		v, err = k.calendar.parse(cell)
		k.spelled++
		err = cellFault(k.column, cell, err)
	} else if err == nil && c[roleNanos].found() {
		var nanos float64
		nanos, err = t.number(c[roleNanos], cells)
		v += nanos / 1e9
	}
	if err == nil && k.spelled != 0 && k.spelled != t.rows-t.lost.count {
		err = fmt.Errorf("%v mixes plain numbers with dates or times of day: write them all one way", k.column)
	}
	return v, err
}

// settleTimes sorts the tracks and turns their times into seconds from the
// first. It returns the last time and says how the times were understood.
func (t *table) settleTimes() (seconds float64, how string, err error) {
	if k := &t.clock; k.spelled > 0 && !k.calendar.dated {
		period := secondsIn["days"]
		if k.calendar.minutes == k.spelled { // which is how Excel saves a time with a fraction
			period = secondsIn["h"]
		}
		unwrap(t.tracks, period)
	}
	first, last, whole := math.Inf(1), math.Inf(-1), true
	for _, track := range t.tracks {
		slices.SortStableFunc(track.Samples, func(a, b Sample) int { return cmp.Compare(a.Time, b.Time) })
		first, last = min(first, track.Samples[0].Time), max(last, track.Samples[len(track.Samples)-1].Time)
		whole = whole && !slices.ContainsFunc(track.Samples, func(s Sample) bool { return s.Time != math.Trunc(s.Time) })
	}
	unit, how, err := t.timeUnit(first, medianStep(t.tracks), whole)
	if err != nil {
		return 0, "", err
	}
	convert := func(v float64) float64 {
		// Digits below a microsecond are lost in a Unix time, so drop the noise.
		if first*unit > 1e7 {
			return math.Round((v-first)*unit*1e6) / 1e6
		}
		return math.Round((v-first)*unit*1e9) / 1e9
	}
	seconds = convert(last)
	if !(seconds <= maxSeconds) {
		return 0, "", fmt.Errorf("the times run from %v to %v, which is over ten years: one is wrong, or they need another --time-unit", first, last)
	}
	for _, track := range t.tracks {
		for i := range track.Samples {
			track.Samples[i].Time = convert(track.Samples[i].Time)
		}
	}
	return seconds, how, nil
}

// timeUnit returns the seconds in one unit of the file's times, given the
// first, the usual step, and whether all are whole numbers.
func (t *table) timeUnit(first, step float64, whole bool) (float64, string, error) {
	k, o := &t.clock, t.options
	stated := o.TimeUnit
	if stated == "" && secondsIn[k.column.unit] > 0 {
		stated = k.column.unit
	}
	switch {
	case k.spelled > 0:
		return 1, "dates, times of day or spans", nil
	case k.frames && !k.column.found():
		return 1 / o.Rate, fmt.Sprintf("frames, %v a second, in the order of the rows", o.Rate), nil
	case k.frames, stated == "" && o.Rate != 0 && whole && first < 1e8:
		return 1 / o.Rate, fmt.Sprintf("frames, %v a second", o.Rate), nil
	case stated != "":
		return secondsIn[stated], stated, nil
	}
	for _, unit := range []string{"s", "ms", "us", "ns"} {
		// Between 1995 and 2096, and at a plausible rate.
		if s := secondsIn[unit]; first*s > 8e8 && first*s < 4e9 && (step == 0 || step*s >= 1e-5 && step*s < 900) {
			return s, "Unix time in " + unit, nil
		}
	}
	if spreadsheetDays := first > 25_000 && first < 75_000 && step > 0 && step < 9e-4; spreadsheetDays {
		return 0, "", fmt.Errorf("times from %v in steps of %.3g may be a spreadsheet's dates: say with --time-unit days, or --time-unit s", first, step)
	}
	return t.guessUnit(step, whole && first < 1e8)
}

// guessUnit settles times that have no unit and are no dates. counted says that
// they are small whole numbers, as those of frames are.
func (t *table) guessUnit(step float64, counted bool) (float64, string, error) {
	// A short table with a header was most likely typed, and typed in seconds.
	typed := t.rows <= 20 && step <= 10
	const orFrames = "if they are frame numbers, give the frames a second with --rate HZ"
	switch {
	case counted && t.matrix > 1 && t.clock.column.found() && step <= 10:
		t.note(fmt.Sprintf("took column %d for frame numbers at %d a second, as KITTI-360 has them; --rate HZ gives another rate, and --time-unit s reads them as seconds",
			t.clock.column.number, kitti360Rate))
		return 1.0 / kitti360Rate, fmt.Sprintf("frames, %d a second", kitti360Rate), nil
	case step >= 4 && !typed:
		err := fmt.Errorf("the times go in steps of %.6g and have no unit: give it with --time-unit s, ms, us or ns", step)
		if counted {
			err = fmt.Errorf("%w; %s", err, orFrames)
		}
		return 0, "", err
	case counted && step > 0 && (!typed || t.header == nil || t.format != "table"):
		t.note("took the times, which are whole numbers, to be seconds; --time-unit gives a unit, or " + orFrames)
	case step >= 4:
		t.note("took the times to be seconds; --time-unit gives another unit")
	}
	return 1, "s", nil
}

// unwrap moves the early times into the next day or hour, where times lie on
// both sides of its start and none near its middle.
func unwrap(tracks []Track, period float64) {
	var early, late, between bool
	for _, track := range tracks {
		for _, s := range track.Samples {
			early, late = early || s.Time < period/4, late || s.Time > period*3/4
			between = between || s.Time >= period/4 && s.Time <= period*3/4
		}
	}
	if !early || !late || between {
		return
	}
	for _, track := range tracks {
		for i, s := range track.Samples {
			if s.Time < period/2 {
				track.Samples[i].Time += period
			}
		}
	}
}
