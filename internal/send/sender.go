package send

import (
	"iter"
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// Config holds a sender's settings, which have been checked.
type Config struct {
	Schedule  timeline.Schedule
	Precision wire.Precision
	// History is how far back a rewind reaches, or 0.
	History timeline.Ticks
	// Drawing is how clients at the full rate draw.
	Drawing interp.Config
}

// Sender holds what all readers share.
type Sender struct {
	Entities   Entities
	Log        Log
	Values     Values
	Events     Events
	Components Components

	clock     clock
	precision wire.Precision
	// history is how long the past is kept, and reach how much of that a rewind may read.
	history, reach timeline.Ticks
	pages          pages
	// groups starts with that of the full rate.
	groups   []*RateGroup
	rewinder rewinder

	// Readers take turns with these.
	packer  packer
	parting []parting
	kept    []int32
}

// New returns a sender for a world that is at a tick.
func New(config *Config, now timeline.Tick) *Sender {
	s := &Sender{Entities: newEntities(), clock: newClock(config.Schedule, now), precision: config.Precision, history: config.History, reach: config.History}
	s.Log = Log{clock: &s.clock, pages: &s.pages, heads: make([]head, 1)}
	s.Values = Values{clock: &s.clock, pages: &s.pages}
	s.Components = Components{clock: &s.clock, pages: &s.pages}
	s.rewinder = rewinder{entities: &s.Entities, precision: &s.precision, drawing: config.Drawing}
	s.group(1, 0, 0).newest = s.clock.send - 1
	return s
}

// Schedule returns the sender's rates.
func (s *Sender) Schedule() *timeline.Schedule { return &s.clock.Schedule }

// Precision returns how finely poses are sent.
func (s *Sender) Precision() *wire.Precision { return &s.precision }

// Add starts an entity with no points and no values. It copies the data.
func (s *Sender) Add(id uint64, kind string, data []byte) Index {
	i := s.Entities.add(id, kind, data)
	s.Log.start(i)
	return i
}

// Container returns what an entity's newest point is in, which may have been
// removed since, or None.
func (s *Sender) Container(i Index) Index { return s.Entities.resolve(s.Log.Container(i)) }

// Aboard reports whether an entity's newest point is in any container, even one
// that is long gone.
func (s *Sender) Aboard(i Index) bool {
	id, _ := s.Log.Container(i)
	return id != 0
}

// Has reports whether there is anything to send of an entity.
func (s *Sender) Has(i Index) bool { return s.Log.Has(i) || s.Values.Has(i) || s.Components.Has(i) }

// FullRate returns the group that has every send.
func (s *Sender) FullRate() *RateGroup { return s.groups[0] }

// group returns the rate that takes every divisor'th send from the one numbered phase,
// with a lag. A new group has no updates yet, since none of its readers is in step.
func (s *Sender) group(divisor, phase timeline.Send, lag timeline.Ticks) *RateGroup {
	for _, g := range s.groups {
		if g.divisor == divisor && g.lag == lag && (g.first-phase)%divisor == 0 {
			return g
		}
	}
	first := s.clock.send - ((s.clock.send-phase)%divisor+divisor)%divisor
	g := &RateGroup{
		stream:    stream{clock: &s.clock, entities: &s.Entities, log: &s.Log, values: &s.Values, components: &s.Components, divisor: divisor, first: first, newest: first, lag: lag},
		watchlist: newWatchlist(), announced: timeline.NoSnapshot, usedAt: s.clock.present(),
	}
	if divisor > 1 {
		g.announced = timeline.Present(s.clock.announcedIn(first))
	}
	s.groups = append(s.groups, g)
	return g
}

// Begin starts a send at a tick of the world.
func (s *Sender) Begin(now timeline.Tick) { s.clock.begin(now) }

// Encode makes the updates of every group that is due. It follows the last point
// and the last value of the send.
func (s *Sender) Encode() {
	for i := range s.Log.stopped.All() {
		s.Log.stopped.Remove(i)
		for point := range s.Fresh(i) {
			if point.Has(interp.Rest) {
				s.Values.noteRest(i, point)
			}
		}
	}
	s.Events.retime(&s.Entities)
	unusedSince := s.clock.present().Plus(-s.history - s.clock.Interval)
	s.groups = slices.DeleteFunc(s.groups, func(g *RateGroup) bool { return g.divisor > 1 && g.count == 0 && g.usedAt < unusedSince })
	for _, g := range s.groups {
		if g.count > 0 {
			g.usedAt = s.clock.present()
		}
		if s.clock.send == g.newest+g.divisor {
			g.encode()
		}
	}
}

// Newborn reports whether no send before the one under way has had a point of an entity.
func (s *Sender) Newborn(i Index) bool {
	var point Entry
	for more := s.Log.Newest(i, &point); more; more = s.Log.back(&point) {
		if point.sentIn != s.clock.send {
			return false
		}
	}
	return point.earlier == 0
}

// Lead returns how far an entity's points are ahead of the world, as they are for a
// while after an owner has moved it.
func (s *Sender) Lead(i Index) timeline.Ticks {
	if s.Newborn(i) {
		return 0
	}
	return max(s.Log.NewestTick(i).Since(s.clock.worldTickOf(s.clock.send-1)), 0)
}

// Fresh yields an entity's points in the send that is under way, in their order.
func (s *Sender) Fresh(i Index) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		if h := &s.Log.heads[i]; !h.exists || h.sentIn != s.clock.send {
			return
		}
		var newestFirst [maxPending + 1]Entry
		count := 0
		for more := s.Log.Newest(i, &newestFirst[0]); more && newestFirst[count].sentIn == s.clock.send; more = s.Log.back(&newestFirst[count]) {
			count++
			newestFirst[count] = newestFirst[count-1]
		}
		for p := count - 1; p >= 0; p-- {
			if !yield(&newestFirst[p]) {
				return
			}
		}
	}
}

// Finish ends a send, and forgets what no keyframe or rewind can need. It calls
// freed with each removed entity whose index may now be given out again.
func (s *Sender) Finish(freed func(Index)) {
	s.Events.clear()
	s.Components.finish()
	s.rewinder.forget()
	slowest := timeline.Send(1)
	for _, g := range s.groups {
		slowest = max(slowest, g.divisor)
	}
	// A slower group's newest send can be slowest - 1 sends old, and the oldest tick
	// that a rewind reaches is in a segment that starts as much earlier again. The
	// smooth curve needs two more of that group's points. A client that falls out of step
	// needs the three before the newest.
	keep := max(s.clock.Sends(s.history+s.clock.Lag)+2*(slowest-1)+(keyframeDepth-1)*slowest, (keyframeDepth+1)*slowest)
	s.pages.expire(s.clock.send, keep)
	s.Entities.end(s.clock.send, s.clock.now)
	s.Entities.expire(s.clock.send-keep, &s.clock, func(i Index) {
		s.Values.forget(i)
		s.Components.forget(i)
		s.Log.start(i)
		freed(i)
	})
	s.clock.finish(s.clock.send - keep)
}

// Holder lets an exported type give its sender to another package of this module,
// and yet export nothing. The type embeds it under an unexported alias.
type Holder struct{ held *Sender }

// Hold returns a holder of a sender.
func Hold(s *Sender) Holder { return Holder{s} }

func (h *Holder) sender() *Sender { return h.held }

// Of returns the sender of a value that embeds a [Holder].
func Of(holder interface{ sender() *Sender }) *Sender { return holder.sender() }
