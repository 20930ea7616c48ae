package replica

import (
	"fmt"
	"slices"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// Relay takes in owners' waypoints. It moves each onto the server's timeline,
// offers it to the log as it came, and writes it to the world.
type Relay struct {
	Set *Set
	// Check, if set, sees each pose relative to the origin. It may edit or refuse it.
	Check     func(*Owner, ecs.Entity, *interp.Waypoint) bool
	Protected Protected

	// checked is the copy that Check gets, which keeps a waypoint on the stack.
	checked  interp.Waypoint
	restored wire.Message
}

// oldestSeconds is how late a waypoint is stamped at most. After a long stall it is
// still news, however old.
const oldestSeconds = 60

// Step begins a tick of the world, at a time.
func (r *Relay) Step(now time.Time) { r.Set.pace.Step(now, float64(r.Set.Now())) }

// Take takes a client's waypoint, which arrived at a time. It is false if the pose
// was dropped. An error means that the client is broken, not merely late.
func (r *Relay) Take(o *Owner, m *wire.Message, arrived time.Time) (taken bool, err error) {
	s := r.Set
	i := s.sender.Entities.Find(m.ID)
	if !r.accepts(i, o) {
		return false, nil
	}
	p, stamp := relayed{Waypoint: m.Pose}, timeline.OwnerTick(m.Tick)
	believed := r.restamp(o, i, stamp, arrived, &p)
	if t := s.trails.Find(i); t != nil && m.HasPose && t.misdated(&p, s.Now()) {
		o.source.Distrust()
		believed = r.restamp(o, i, stamp, arrived, &p)
	}
	if err := r.takeValues(i, m.Vars, p.tick()); err != nil || !m.HasPose {
		return true, err
	}
	// A rest counts whatever its stamp, since nothing will follow it.
	if !believed && m.Pose.Marks&(interp.Rest|interp.Teleport) == 0 {
		return false, nil
	}
	container, allowed := r.vet(o, i, m.Container, &p.Waypoint)
	switch {
	case !r.accepts(i, o):
		return true, nil // the hook has taken over
	case !allowed:
		s.authorities.Find(i).Refused(o)
		return false, nil
	}
	p.container = container
	return true, r.takePose(o, i, stamp, &p)
}

// restamp gives a waypoint its time and its tick. If its stamp is not believed, those are the present.
func (r *Relay) restamp(o *Owner, i send.Index, stamp timeline.OwnerTick, arrived time.Time, p *relayed) (believed bool) {
	s := r.Set
	arrival, tick := s.pace.Seconds(arrived), s.Now()
	p.due, believed = o.source.Due(float64(stamp)/float64(o.schedule.Second), arrival, s.sender.Log.Moving(i))
	if believed {
		o.offset = timeline.Ticks(wire.RoundTick(s.pace.TickAt(p.due) - float64(stamp)))
		tick = max(stamp.Plus(o.offset), tick.Plus(-o.schedule.Seconds(oldestSeconds)))
	} else {
		p.due = arrival
	}
	p.Tick = float64(tick)
	return believed
}

func (r *Relay) accepts(i send.Index, from *Owner) bool {
	a := r.Set.authorities.Find(i)
	return a != nil && a.Accepts(from) && r.Set.Living(i)
}

func (r *Relay) takeValues(i send.Index, values []wire.Var, tick timeline.Tick) error {
	s := r.Set
	for _, v := range values {
		index := slices.IndexFunc(s.variables, func(declared variable) bool { return declared.Name() == v.Name })
		if index < 0 {
			return fmt.Errorf("variable %.40q is not declared", v.Name)
		}
		if r.Protected.Has(v.Name) {
			continue
		}
		if err := s.variables[index].Set(systems.ID(s.Entity(i)), float64(tick), v.Value); err != nil {
			return err
		}
	}
	return nil
}

// vet returns the container of an owner's pose, and whether the pose may stand.
func (r *Relay) vet(o *Owner, i send.Index, containerID uint64, w *interp.Waypoint) (container send.Index, allowed bool) {
	s := r.Set
	if containerID != 0 {
		container = s.sender.Entities.Find(containerID)
		if !r.mayBoard(o, i, container) {
			return send.None, false
		}
	}
	if r.Check == nil {
		return container, true
	}
	origin := s.system.Origin()
	r.checked = *w
	r.checked.Container = systems.ID(s.Entity(container))
	if container == send.None {
		r.checked.Position = w.Position.Add(origin)
	}
	if !r.Check(o, s.Entity(i), &r.checked) {
		return send.None, false
	}
	*w = r.checked
	if w.Container == (interp.ID{}) {
		w.Position = w.Position.Sub(origin)
		return send.None, true
	}
	container = s.Find(systems.Entity(w.Container))
	return container, s.Living(container)
}

// mayBoard refuses a cycle, and a container that the client cannot see, since
// boarding that would bring it into sight.
func (r *Relay) mayBoard(o *Owner, i, container send.Index) bool {
	sender := r.Set.sender
	if !r.Set.Living(container) {
		return false
	}
	if container == sender.Container(i) {
		return true
	}
	for depth, outer := 1, container; outer != send.None; depth, outer = depth+1, sender.Container(outer) {
		if outer == i || !sender.Log.Has(outer) || depth >= interp.MaxDepth {
			return false
		}
	}
	return o.reader.Slots.Has(container)
}

func (r *Relay) takePose(o *Owner, i send.Index, stamp timeline.OwnerTick, p *relayed) error {
	s := r.Set
	point, err := s.sender.Precision().Quantise(&p.Waypoint, s.sender.Entities.ID(p.container), s.sender.Entities.Carries(i))
	if err != nil {
		return err
	}
	entry, t := send.Entry{Point: point, Carrier: p.container}, s.trails.Ensure(i)
	outOfOrder := stamp < t.stamp
	t.heardAt, t.stamp = s.Now(), stamp
	switch {
	case s.authorities.Find(i).StandIn() || !s.misleads(o, i, p):
		if err := r.logPose(o, i, p); err != nil {
			return err
		}
		s.sender.Log.Newest(i, &entry)
		entry.Carrier = s.sender.Container(i)
	case outOfOrder:
		return nil
	default:
		t.withhold(p)
	}
	if entry.Container == 0 || s.Living(entry.Carrier) {
		s.sender.Precision().Restore(&entry.Point, &r.restored)
		s.world.WritePose(s.Entity(i), s.Entity(entry.Carrier), s.system.Origin(), &r.restored.Pose)
	}
	return nil
}

func (r *Relay) logPose(o *Owner, i send.Index, p *relayed) error {
	s := r.Set
	a := s.authorities.Find(i)
	if p.Marks&interp.Rest != 0 {
		a.Drained()
		o.MarksRests = true
	}
	// Nobody has seen a stand-in pose, and nobody is to glide from it.
	if a.StandIn() || s.leaps(o, i, p) {
		p.Marks |= interp.Teleport
	} else {
		s.sender.Log.Wake(i, p.tick(), o.interval())
	}
	if err := s.take(i, &p.Waypoint, p.container); err != nil {
		return err
	}
	a.Accepted()
	s.trails.Find(i).logged(p)
	return nil
}
