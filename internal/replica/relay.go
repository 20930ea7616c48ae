package replica

import (
	"fmt"
	"slices"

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
	Check func(*Owner, ecs.Entity, *interp.Waypoint) bool
	// ServerVars names the variables that owners may not set.
	ServerVars []string

	// checked is the copy that Check gets, which keeps a waypoint on the stack.
	checked  interp.Waypoint
	restored wire.Message
}

// oldestSeconds is how late a waypoint is stamped at most. After a long stall it is
// still news, however old.
const oldestSeconds = 60

// Take takes a client's waypoint, which arrived at a tick of the world. It is false
// if the pose was dropped. An error means that the client is broken, not merely late.
func (r *Relay) Take(o *Owner, m *wire.Message, arrived timeline.Tick) (taken bool, err error) {
	s := r.Set
	i := s.sender.Entities.Find(m.ID)
	if !r.accepts(i, o) {
		return false, nil
	}
	second, tick := float64(o.schedule.Second), s.Now()
	believed := o.restamp.Observe(m.Tick/second, float64(arrived)/second, s.sender.Log.Moving(i))
	if believed {
		tick = max(timeline.OwnerTick(m.Tick).Plus(o.Offset()), tick.Plus(-o.schedule.Seconds(oldestSeconds)))
	}
	if err := r.takeValues(i, m.Vars, tick); err != nil || !m.HasPose {
		return true, err
	}
	// A rest counts whatever its stamp, since nothing will follow it.
	if !believed && m.Pose.Marks&(interp.Rest|interp.Teleport) == 0 {
		return false, nil
	}
	w := m.Pose
	w.Tick = float64(tick)
	container, allowed := r.vet(o, i, m.Container, &w)
	switch {
	case !r.accepts(i, o):
		return true, nil // the hook has taken over
	case !allowed:
		s.authorities.Find(i).Refused(o)
		return false, nil
	}
	return true, r.takePose(o, i, &w, container)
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
		if slices.Contains(r.ServerVars, v.Name) {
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

func (r *Relay) takePose(o *Owner, i send.Index, w *interp.Waypoint, container send.Index) error {
	s := r.Set
	a := s.authorities.Find(i)
	if w.Marks&interp.Rest != 0 {
		a.Drained()
	}
	if a.StandIn() {
		// Nobody has seen the stand-in pose, and nobody is to glide from it.
		s.flags[i] |= teleports
	} else {
		s.sender.Log.Wake(i, timeline.Tick(w.Tick), o.interval())
	}
	if err := s.take(i, w, container); err != nil {
		return err
	}
	a.Accepted()

	var newest send.Entry
	s.sender.Log.Newest(i, &newest)
	container = s.sender.Container(i)
	if newest.Container == 0 || s.Living(container) {
		s.sender.Precision().Restore(&newest.Point, &r.restored)
		s.world.WritePose(s.Entity(i), s.Entity(container), s.system.Origin(), &r.restored.Pose)
	}
	return nil
}
