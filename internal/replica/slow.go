package replica

import (
	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
)

// A slow mover is an entity that the game moves less often than the server sends. Clients
// draw it on a timeline of its own, which is about one of its periods behind the world's:
//
//  1. Its first point is a rest, at its birth.
//  2. A pose that has changed is a move, which its [cadence] stamps ahead of the world.
//     Between moves the scanner has the entity, as if it rested.
//  3. If a send would announce a tick past its newest point, it is put at rest.
//  4. Its values, its events and its despawn are put off by as much as its moves.

// slowMovers holds what only those entities need.
type slowMovers struct {
	movers sparse.Table[send.Index, slowMover]
	// underWay holds those whose newest point moves.
	underWay sparse.Set[send.Index]
	// postponed holds the latest tick that an entity's event or despawn has been given.
	postponed sparse.Table[send.Index, timeline.Tick]
	// setsOff holds the tick at which a forwarded entity's source has ended its rest.
	setsOff sparse.Table[send.Index, timeline.Tick]
	// unread lists the values that wait for the poses of the send.
	unread []valueOf
}

type slowMover struct {
	rate float64
	cadence
}

type valueOf struct {
	entity   send.Index
	variable int
}

// SetMoveRate says how many times a second the game moves an entity. With 0, or no less
// than the send rate, every send takes its pose.
func (s *Set) SetMoveRate(i send.Index, rate float64) {
	schedule := s.sender.Schedule()
	if period := schedule.Second / timeline.Ticks(rate); rate > 0 && period > schedule.Interval {
		*s.slow.movers.Ensure(i) = slowMover{rate, newCadence(period, schedule)}
		s.flags[i] &^= forwarded
		s.sender.Components.SetStride(i, period)
	} else {
		s.slow.movers.Delete(i)
		s.sender.Components.SetStride(i, 0)
	}
}

// MoveRate returns what [Set.SetMoveRate] was told, or 0 if that made no difference.
func (s *Set) MoveRate(i send.Index) float64 {
	if m := s.slow.movers.Find(i); m != nil {
		return m.rate
	}
	return 0
}

// cadenceOf returns nil unless an entity is a slow mover, and the game is moving it.
func (s *Set) cadenceOf(i send.Index) *cadence {
	m := s.slow.movers.Find(i)
	if m == nil || s.flags[i]&(forwarded|substituted) != 0 {
		return nil
	}
	if a := s.authorities.Find(i); a != nil && a.State() != authority.ServerMoves && a.State() != authority.Reclaiming {
		return nil
	}
	return &m.cadence
}

// TickOf returns the tick at which clients are to see what happens to an entity now.
// It never falls, so the entity's events and its despawn keep their order.
func (s *Set) TickOf(i send.Index) timeline.Tick {
	if c := s.cadenceOf(i); c != nil && s.sender.Log.Has(i) {
		s.Postpone(i, s.presentOf(i, c))
	}
	if until := s.slow.postponed.Find(i); until != nil {
		return max(s.Now(), *until)
	}
	return s.Now()
}

// Postpone keeps an entity's further events, and its despawn, from coming before a tick.
func (s *Set) Postpone(i send.Index, until timeline.Tick) {
	if i != send.None && until > s.Now() {
		tick := s.slow.postponed.Ensure(i)
		*tick = max(*tick, until)
	}
}

// presentOf returns the world's tick on a slow mover's timeline.
func (s *Set) presentOf(i send.Index, c *cadence) timeline.Tick {
	return max(s.Now().Plus(c.lead).Rounded(), s.sender.Log.NewestTick(i))
}

// takeFromGame is [Set.take] for a pose that the game has written.
func (s *Set) takeFromGame(i send.Index, w *interp.Waypoint, container send.Index) error {
	entry, err := s.quantise(i, w, container)
	if err != nil {
		return err
	}
	c, log := s.cadenceOf(i), &s.sender.Log
	switch {
	case c == nil:
	case !log.Has(i):
		entry.Stop()
	case entry.Has(interp.Teleport) || s.moved(i, w, &entry):
		entry.MoveTo(s.stampMove(i, c, entry.Has(interp.Teleport)))
	case log.Moving(i) && !s.overdue(i):
		return nil
	default:
		entry.MoveTo(s.Now())
		entry.Stop()
	}
	s.offer(i, &entry)
	return nil
}

// moved reports whether a pose differs from a slow mover's newest point.
func (s *Set) moved(i send.Index, w *interp.Waypoint, entry *send.Entry) bool {
	log := &s.sender.Log
	if log.Repeats(i, entry.Point) {
		return false
	}
	if !s.sender.Entities.Carries(i) || !log.Moving(i) {
		return true
	}
	// Its first passenger has its rotation rounded more finely, and that is no move.
	coarse, _ := s.sender.Precision().Quantise(w, entry.Container, false) // the pose has been checked
	return !log.Repeats(i, coarse)
}

// overdue reports whether clients would guess past an entity's newest point if it were sent now.
func (s *Set) overdue(i send.Index) bool { return s.sender.Log.NewestTick(i) < s.Now() }

// stampMove returns the tick for a slow mover's new pose, and ends any rest before it.
func (s *Set) stampMove(i send.Index, c *cadence, teleport bool) timeline.Tick {
	log, interval, now := &s.sender.Log, s.sender.Schedule().Interval, s.Now()
	newest := log.NewestTick(i)
	switch {
	case teleport && !(log.Moving(i) && c.expects(now)):
		return s.presentOf(i, c) // a teleport between two moves leaves their beat alone
	case log.Moving(i) && !c.lapsed(now):
		return c.carryOn(now, newest.Plus(interval/2))
	case log.Moving(i):
		return c.start(now, newest)
	}
	stamp := c.start(now, newest.Plus(interval))
	if !s.stranded(i) {
		log.Wake(i, stamp, c.period)
	}
	return stamp
}

// wakeForwarded comes before a forwarded point is offered. A slow mover's source ends a
// rest by repeating the pose, which the log takes for no news. The move starts there all the same.
func (s *Set) wakeForwarded(i send.Index, entry *send.Entry) {
	log := &s.sender.Log
	start := s.slow.setsOff.Find(i)
	switch {
	case !log.Has(i) || log.Moving(i) || entry.Has(interp.Teleport):
	case !log.Repeats(i, entry.Point):
		if start != nil {
			log.Wake(i, entry.At(), entry.At().Since(*start))
		}
	case !entry.Has(interp.Rest):
		*s.slow.setsOff.Ensure(i) = entry.At()
		return
	}
	s.slow.setsOff.Delete(i)
}

// attendOverdue takes from the scanner the slow movers that must move now, or rest.
func (s *Set) attendOverdue() {
	for i := range s.slow.underWay.All() {
		if s.overdue(i) {
			s.attention.attend(i)
		}
	}
}

// noteUnderWay follows the capture of an attended entity. It reports whether the
// scanner could mistake that for one which moves at every send.
func (s *Set) noteUnderWay(i send.Index) (mistakable bool) {
	if s.cadenceOf(i) == nil || !s.sender.Log.Moving(i) {
		s.slow.underWay.Remove(i)
		return false
	}
	s.slow.underWay.Add(i)
	return s.sender.Log.NewestTick(i) == s.Now()
}

// endSlowMover follows an entity's last point. It returns the tick of its despawn,
// which would otherwise be end. [Set.TickOf] gives that from then on.
func (s *Set) endSlowMover(i send.Index, end timeline.Tick) timeline.Tick {
	if s.slow.movers.Find(i) == nil && s.slow.postponed.Find(i) == nil {
		return end
	}
	if tick := s.TickOf(i); tick > s.Now() {
		end = max(end, tick.Plus(timeline.Step))
		s.Postpone(i, end)
	}
	s.slow.movers.Delete(i)
	s.slow.underWay.Remove(i)
	return end
}
