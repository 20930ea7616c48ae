package observe

import (
	"cmp"
	"math"
	"time"

	"github.com/driftless/driftless/internal/loadsim/measure"
)

const (
	// A moment ends after calmTime with no trouble. On a link that is never calm it ends after longestMoment, but not in a stall.
	calmTime, longestMoment = 500 * time.Millisecond, 5 * time.Second
	// leastError is more than rounding in a sum.
	leastError = 1e-7
	// leadIn is how much of a path is kept from before a moment.
	leadIn = 1500 * time.Millisecond
)

// A finder joins frames into moments, and keeps the worst.
type finder struct {
	config  Config
	picture *measure.Picture
	pulse   *pulse
	// began is when the observer began to count.
	began time.Duration

	open bool
	episode
	// fastest is the entity that has moved furthest in one frame of the episode, or else of this frame.
	fastest     *watch
	fastestStep float32
}

// An episode is a moment that is under way.
type episode struct {
	opened, active time.Duration
	// There was trouble from firstTrouble to lastTrouble, if at all.
	troubled                  bool
	firstTrouble, lastTrouble time.Duration
	stall                     stall
	// leastLag and mostLag bound the pulse's lag since the stall.
	leastLag, mostLag time.Duration

	furthest *watch
	distance float64
	peak     time.Duration
}

func (f *finder) begin(now time.Duration) {
	if !f.open {
		f.open, f.episode = true, episode{opened: now}
	}
	f.active = max(f.active, now)
}

// moved notes an entity's step in a frame. It stands for a stall in which none was drawn wrong.
func (f *finder) moved(w *watch, step float32) {
	if step > f.fastestStep {
		f.fastest, f.fastestStep = w, step
	}
}

// missed takes a sample's error. An entity that stands where it should is off only by rounding, so it comes last.
func (f *finder) missed(w *watch, s *sample, distance float64) {
	still := s.steady && s.step == 0
	switch {
	case distance < leastError:
		return
	case still && (f.open || len(f.picture.Moments) > 0 || s.at-f.began < longestMoment):
		return
	case f.open && distance <= f.distance:
		return
	case !f.open && s.steady && !f.picture.Moments.Wants(w.id, distance):
		return
	}
	f.begin(s.at)
	f.furthest, f.distance, f.peak = w, distance, s.at
}

// frame ends each frame, after its samples.
func (f *finder) frame(now time.Duration, troubled bool, s stall) {
	if troubled {
		f.begin(now)
		if !f.troubled {
			f.troubled, f.firstTrouble = true, now
		}
		f.lastTrouble = now
	}
	if !f.open {
		f.fastest, f.fastestStep = nil, 0
		return
	}
	if s.length > f.stall.length {
		f.stall, f.leastLag, f.mostLag = s, math.MaxInt64, math.MinInt64
	} else {
		f.leastLag, f.mostLag = min(f.leastLag, f.pulse.lag), max(f.mostLag, f.pulse.lag)
	}
	recovering := f.stall.length > 0 && now-(f.stall.from+f.stall.length) < calmTime
	if now-f.active > calmTime || now-f.opened > longestMoment && s.length == 0 && !recovering {
		f.close()
	}
}

func (f *finder) close() {
	if !f.open {
		return
	}
	f.open = false
	at := cmp.Or(f.peak, f.opened)
	if f.stall.length > 0 {
		at = f.stall.from
		f.firstTrouble = min(f.firstTrouble, at)
	}
	m := measure.Moment{
		Time: max(at-f.began, 0).Seconds(), Error: f.distance, Stall: measure.Milliseconds(f.stall.length),
		Seconds: (f.lastTrouble - f.firstTrouble).Seconds(), Cause: f.cause(),
	}
	if w := cmp.Or(f.furthest, f.fastest); w != nil {
		m.Entity, m.Kind = w.id, w.kind
		m.Trail = w.trail(min(at, cmp.Or(f.peak, at))-leadIn, f.began)
	}
	f.picture.Moments = f.picture.Moments.With(m)
	f.fastest, f.fastestStep = nil, 0
}

func (f *finder) cause() measure.Cause {
	switch {
	case !f.troubled:
		return measure.NoCause
	case f.stall.own:
		return f.config.Own
	}
	from, to := f.stall.from, f.stall.from+f.stall.length
	if f.stall.length == 0 {
		from, to = f.firstTrouble, f.lastTrouble
	}
	if f.config.Blame != nil {
		if cause := f.config.Blame(from, to); cause != measure.NoCause {
			return cause
		}
	}
	if !f.config.KnowsServer && f.slipped() {
		return measure.Server
	}
	return measure.Link
}

// slipped reports whether the ticks went on from where they were after the stall, at their usual pace.
// A link would have caught up, or still be uneven.
func (f *finder) slipped() bool {
	length := f.stall.length
	return length > 2*f.pulse.interval && f.mostLag >= f.leastLag && f.leastLag-f.stall.lagBefore > length/2 && f.mostLag-f.leastLag < length/4
}
