package replica

import (
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/restamp"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// Owner is one client as a mover of entities.
type Owner struct {
	// ID is the client's.
	ID uint64
	// Transit is how long a message takes to the client and back, with the time
	// that it waits for its turn. The client's keeper keeps it up to date.
	Transit timeline.Ticks
	// Answered is the latest tick after which the client is known to have answered, or
	// [timeline.Forever] if no answer can be expected. Its keeper keeps that up to date too.
	Answered timeline.Tick
	// MarksRests says that the client is known to mark a rest before it falls silent.
	MarksRests bool

	reader   *send.Reader
	schedule *timeline.Schedule
	// source and pace move its stamps onto the server's timeline, most lately by offset.
	source restamp.Source
	pace   *restamp.Pace
	offset timeline.Ticks
	owned  []send.Index
	// released are those that it has lost, and has yet to be told of.
	released []send.Index
	// changed says that owned has, since [Owner.TakeChange] was last called.
	changed bool
}

// NewOwner returns a client that owns nothing yet, and is told of what it gains
// and loses through a reader.
func (s *Set) NewOwner(id uint64, reader *send.Reader) *Owner {
	return &Owner{ID: id, reader: reader, schedule: s.sender.Schedule(), pace: &s.pace}
}

// Owned returns the entities that the client has, in the order that it got them.
func (o *Owner) Owned() []send.Index { return o.owned }

// TakeChange reports whether those have changed since the last call.
func (o *Owner) TakeChange() bool {
	changed := o.changed
	o.changed = false
	return changed
}

// Offset returns what was added to the client's last stamp.
func (o *Owner) Offset() timeline.Ticks { return o.offset }

// ticks returns how many really pass in some seconds.
func (o *Owner) ticks(seconds float64) timeline.Ticks { return timeline.Ticks(seconds * o.pace.Rate()) }

// interval returns the time between the client's poses.
func (o *Owner) interval() timeline.Ticks { return o.ticks(o.source.Interval()) }

// timeToHear is how long after a change the client's answer to it may come.
func (o *Owner) timeToHear() timeline.Ticks {
	return o.ticks(float64(o.Transit/o.schedule.Second)) + o.reader.Interval() + o.interval()
}

// Owner returns the client that has an entity, or nil.
func (s *Set) Owner(i send.Index) *Owner {
	if a := s.authorities.Find(i); a != nil {
		return a.Owner()
	}
	return nil
}

// OwnedAt reports whether a client has an entity, and had stopped drawing it by a tick.
func (s *Set) OwnedAt(i send.Index, by *Owner, tick timeline.Tick) bool {
	a := s.authorities.Find(i)
	return a != nil && a.Owner() == by && a.OwnedFrom() <= tick
}

// Hand gives an entity to a client, or with nil to the server.
func (s *Set) Hand(i send.Index, to *Owner) {
	from := s.Owner(i)
	if from == to {
		return
	}
	if s.cadenceOf(i) != nil && s.sender.Log.Has(i) && s.Living(i) {
		s.capturePose(i, s.poseTickOf(i), 0) // a move that no send has seen still takes a whole period
	}
	drainUntil := s.Now()
	if from != nil {
		drainUntil = drainUntil.Plus(from.timeToHear())
		s.disown(from, i)
		from.released = append(from.released, i)
	}
	if to != nil {
		to.owned, to.changed = append(to.owned, i), true
		s.flags[i] &^= forwarded
	}
	a := s.authorities.Ensure(i)
	if a.Epoch() == 0 && s.sender.Entities.IDFreeFrom(i) != timeline.Never {
		a.SkipFirstEpoch()
	}
	a.Hand(to, drainUntil)
	s.attention.attend(i)
}

// AwaitFirstPose hides an entity that has just been handed to a client from the
// others, until that client's first pose.
func (s *Set) AwaitFirstPose(i send.Index) { s.authorities.Find(i).AwaitFirstPose() }

func (s *Set) disown(o *Owner, i send.Index) {
	if a := s.authorities.Find(i); a.Epoch() == 0 && s.trails.Find(i) != nil {
		o.reader.Loans.Take(i, 0) // the first epoch needs no answer but poses
	}
	o.owned = slices.DeleteFunc(o.owned, func(owned send.Index) bool { return owned == i })
	o.changed = true
}

// Connected says that a client has a new connection, with a clock that may be new too.
func (s *Set) Connected(o *Owner) {
	o.source.Reset(float64(o.schedule.Interval / o.schedule.Second))
	for _, i := range o.owned {
		s.authorities.Find(i).Resumed()
	}
}

// Left gives all that a client had back to the server, and returns those entities.
func (s *Set) Left(o *Owner) (entities []ecs.Entity) {
	for _, i := range o.owned {
		s.authorities.Find(i).OwnerLeft()
		entities = append(entities, s.Entity(i))
	}
	o.owned, o.released = nil, nil
	return entities
}

// Settled reports whether a client moves all that it has been given, and has been told of all that it has lost.
func (s *Set) Settled(o *Owner) bool {
	return len(o.released) == 0 && !slices.ContainsFunc(o.owned, func(i send.Index) bool {
		a := s.authorities.Find(i)
		return !s.Living(i) || a.State() != authority.ClientMoves || a.MustTell() || a.StandIn()
	})
}

// Epoch returns the number of the grant under which a client has an entity.
func (s *Set) Epoch(i send.Index) uint64 { return s.authorities.Find(i).Epoch() }

// Abandon takes from a client all that it has, and does not tell it. It goes on moving them at another server.
func (s *Set) Abandon(o *Owner) {
	for _, i := range o.owned {
		s.authorities.Find(i).OwnerLeft()
		s.trails.Delete(i)
	}
	o.owned = nil
}

// Inherit gives a client an entity that it has been moving at another server.
func (s *Set) Inherit(i send.Index, o *Owner, epoch uint64) {
	o.owned, o.changed = append(o.owned, i), true
	s.flags[i] &^= forwarded
	s.authorities.Ensure(i).Inherit(o, epoch)
	s.attention.attend(i)
	s.sender.Components.Reassign(i)
}

// Pinned appends the entities that a client sees because it has them.
func (s *Set) Pinned(list []send.Index, o *Owner) []send.Index {
	for _, i := range o.owned {
		if s.sender.Has(i) {
			list = append(list, i)
		}
	}
	return list
}

// Announce tells a client of what it has gained and lost.
func (s *Set) Announce(o *Owner) {
	entities, log := &s.sender.Entities, &s.sender.Log
	for _, i := range o.released {
		if entities.Alive(i) {
			// The client has moved on from the last pose that it sent, and is still
			// moving until it hears. It rejoins the path that much further along.
			rejoin := log.NewestTick(i).Plus(o.timeToHear()).Rounded()
			if log.Holds(i) {
				rejoin++ // the game has had no turn to make up for the poses of this tick
			}
			o.reader.TellAbout(i, &wire.Message{Type: wire.TypeDisown, ID: entities.ID(i), Tick: float64(rejoin)})
			o.reader.Loans.End(i, rejoin)
		}
	}
	o.released = nil
	for _, i := range o.owned {
		a := s.authorities.Find(i)
		if !a.MustTell() || !o.reader.Slots.Has(i) {
			continue
		}
		m := &wire.Message{Type: wire.TypeOwn, ID: entities.ID(i), Seq: a.Epoch(), Tick: float64(s.Now())}
		var newest send.Entry
		if log.Newest(i, &newest) {
			s.sender.Precision().Restore(&newest.Point, m)
		}
		// A client that still draws the entity's last stay in its sight would take that one over.
		m.Tick = max(m.Tick, float64(o.reader.FreeFrom(i)))
		o.reader.TellAbout(i, m)
		o.reader.Loans.Grant(i, m.Seq, timeline.Tick(m.Tick))
		a.Told(timeline.Tick(m.Tick))
	}
}

// Answered takes a client's answer to a grant.
func (s *Set) Answered(o *Owner, id, epoch uint64) {
	i := s.sender.Entities.Find(id)
	o.reader.Loans.Take(i, epoch)
	if a := s.authorities.Find(i); a != nil {
		a.Answered(o, epoch)
	}
}
