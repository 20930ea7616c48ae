package netsync

import (
	"slices"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

const (
	// bleed is the share of an interval by which an entity that the server has
	// taken over gives up its lead at each send.
	bleed = 0.02
	// maxPending bounds an entity's waypoints in one send, as after a stall.
	maxPending = 8
	// silence is the seconds after which an owner that has said nothing rests.
	silence = 0.5
)

// stamped is a variable's value at a tick.
type stamped struct {
	value interp.Value
	tick  float64
	set   bool
}

// captureAll reads each replicated entity once, for every lane and client.
func (s *Server) captureAll() {
	for _, r := range s.replicas {
		if r != nil && !r.dead && !s.world.Alive(r.entity) {
			s.drop(r)
		}
	}
	for _, r := range s.replicas {
		if r != nil && !r.dead {
			if container := s.byEntity[s.carrier(r.entity)]; container != nil {
				container.carries = true
			}
		}
	}
	s.interest.begin()
	for _, r := range s.replicas {
		if r == nil {
			continue
		}
		if !r.dead {
			s.capture(r)
		}
		s.locate(r)
	}
}

func (s *Server) capture(r *replica) {
	if r.forwarded && !s.world.HasUnchecked(r.entity, s.interpolatedID) {
		r.forwarded = false
	}
	stranded := r.container != nil && r.container.dead
	if stranded && r.owner != nil {
		r.grant()
	}
	// An entity that was relayed is ahead of the server's tick. It carries on
	// from there, so that its speed does not jump.
	tick := s.tick()
	if r.version > 0 {
		tick = max(tick, wire.RoundTick(r.last.Tick()+(1-bleed)*float64(s.every)))
	}
	ours := r.owner == nil && !r.forwarded
	if s.tick() > r.givenBy || stranded {
		r.giver = nil
	}
	switch {
	case r.giver != nil:
	case ours || r.handing || stranded:
		s.capturePose(r, tick)
		r.handing = false
	case r.owner != nil && r.moving() && tick-r.last.Tick() > max(silence, 2*r.owner.restamp.Interval())*s.time.TickRate:
		still := r.last
		still.SetTick(tick)
		still.Marks &^= interp.Teleport
		still.Stop()
		s.push(r, &still)
	}
	s.captureValues(r, tick, ours)
}

func (s *Server) capturePose(r *replica, tick float64) {
	t := s.transform(r.entity)
	if t == nil {
		return
	}
	var container *replica
	if carrier := s.carrier(r.entity); r.container != nil && !r.container.dead && r.container.entity == carrier {
		container = r.container
	} else if !carrier.IsZero() {
		container = s.byEntity[carrier]
	}
	w := interp.Waypoint{Tick: tick}
	s.read(r.entity, t, container != nil, r.last.Marks&interp.HasScale != 0, &w)
	if r.handing && r.owner != nil {
		// It waits here until the new owner's poses come.
		w.Marks |= interp.Rest
	}
	err := s.take(r, &w, container)
	if err != nil && !r.faulty {
		s.config.Logger.Error("a pose cannot be sent", "entity", systems.ID(r.entity), "id", r.id, "error", err)
	}
	r.faulty = err != nil
}

func (r *replica) moving() bool { return r.version > 0 && r.last.Marks&interp.Rest == 0 }

// take makes a pose the entity's next waypoint, if it is news. The first
// unchanged pose is marked as rest, and later ones cost nothing.
func (s *Server) take(r *replica, w *interp.Waypoint, container *replica) error {
	var containerID uint64
	if container != nil {
		containerID, container.carries = container.id, true
	}
	p, err := s.precision.Quantise(w, containerID, r.carries)
	if err != nil {
		return err
	}
	p.KeepScale(&r.last)
	if r.teleport {
		p.Marks, r.teleport = p.Marks|interp.Teleport, false
	}
	if r.version > 0 && !s.follows(r, &p) {
		return nil
	}
	if p.Marks&interp.Teleport != 0 {
		r.teleportedIn = s.present()
	}
	if container != r.container {
		r.container, r.previous, r.crossedAt = container, r.container, p.Tick()
		s.interest.changed = true
	}
	s.push(r, &p)
	return nil
}

// follows fits a point after the entity's last, or reports that it adds nothing.
func (s *Server) follows(r *replica, p *wire.Point) bool {
	if p.SamePose(&r.last) && p.Marks&interp.Teleport == 0 {
		if !r.moving() && !r.handing {
			return false
		}
		p.Stop()
	}
	earliest := r.last.Tick()
	if !r.replaceable() {
		earliest += wire.TickStep // a flood of these would carry it into the future
	}
	if !r.moving() {
		// A keyframe may have shown the rest as late as the last send.
		earliest = max(earliest, s.sentTick+wire.TickStep)
	} else if p.Tick() <= r.last.Tick() && p.Marks&(interp.Rest|interp.Teleport) == 0 {
		return false
	}
	p.SetTick(max(p.Tick(), earliest))
	return true
}

// replaceable reports whether the next point takes the place of the last.
func (r *replica) replaceable() bool {
	return len(r.pending) == maxPending || len(r.pending) > 0 && r.crowded
}

// push thins out the poses of a fast owner, and always keeps the newest.
func (s *Server) push(r *replica, p *wire.Point) {
	if n := len(r.pending); r.replaceable() {
		p.Marks |= r.pending[n-1].Marks & interp.Teleport
		r.pending = r.pending[:n-1]
	} else {
		r.version, r.keptTick = r.version+1, r.last.Tick()
	}
	r.crowded = r.version > 1 && p.Tick()-r.keptTick < 0.75*float64(s.every)
	r.last, r.pending = *p, append(r.pending, *p)
}

func (s *Server) captureValues(r *replica, tick float64, ours bool) {
	id := systems.ID(r.entity)
	for i, v := range s.variables {
		value, at, ok := v.Newest(id)
		if !ok {
			continue
		}
		if missing := i + 1 - len(r.values); missing > 0 {
			r.values = append(r.values, make([]stamped, missing)...)
		}
		if ours && v.Latch() == interp.Simulation {
			at = tick
		} else if r.forwarded && r.values[i].value == wire.Narrow(v.Kind(), value) {
			at = max(at, s.present()) // a change before this would have come by now
		}
		// Whatever the store was told, a value is due neither far ahead nor
		// at a tick that the wire cannot hold.
		at = min(max(at, -wire.MaxTick), tick+2*s.time.TickRate)
		r.values[i] = stamped{wire.Narrow(v.Kind(), value), wire.RoundTick(at), true}
	}
}

// finishSend forgets what every client has now been told.
func (s *Server) finishSend() {
	for i, r := range s.replicas {
		switch {
		case r == nil:
		case r.dead:
			s.replicas[i], s.free = nil, append(s.free, r.index)
			r.container, r.previous = nil, nil
			for _, l := range s.lanes {
				l.remove(r, s.tick())
			}
		default:
			if s.config.Sent != nil && !r.forwarded {
				s.report(r)
			}
			r.pending = r.pending[:0]
		}
	}
	s.events = slices.Delete(s.events, 0, len(s.events))
	s.interest.changed = false
}

// report shows the Sent hook an entity's waypoints of this send.
func (s *Server) report(r *replica) {
	for i := range r.pending {
		s.precision.Restore(&r.pending[i], &s.message)
		w := &s.message.Pose
		w.Tick, w.Marks = s.message.Tick, w.Marks|interp.Absolute
		if id := s.message.Container; id != 0 {
			c := s.byID[id]
			if c == nil {
				continue
			}
			w.Container = systems.ID(c.entity)
		}
		s.config.Sent(r.entity, w)
	}
}
