package netsync

import (
	"fmt"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// relay moves an owner's waypoint onto the server's timeline and takes it as it
// is. An error means that the client is broken, not merely late.
func (p *Peer) relay(a *clientMessage) error {
	s := p.server
	r := s.byID[a.ID]
	if r == nil || !p.moves(r) {
		p.count(Traffic{RefusedPoses: 1})
		return nil
	}
	rate := s.time.TickRate
	arrived := s.updatedTick/rate + a.at.Sub(s.updatedAt).Seconds()
	tick, believed := s.tick(), p.restamp.Observe(a.Tick/rate, arrived, r.moving())
	if believed {
		// After a long stall a waypoint is still news, however old.
		tick = max(wire.RoundTick(a.Tick+p.relayOffset()), s.tick()-60*rate)
	}
	if err := p.relayValues(r, a, tick); err != nil || !a.HasPose {
		return err
	}
	// A rest counts whatever its stamp, since nothing will follow it.
	if !believed && a.Pose.Marks&(interp.Rest|interp.Teleport) == 0 {
		p.count(Traffic{RefusedPoses: 1})
		return nil
	}
	w := a.Pose
	w.Tick = tick
	container, ok := p.vet(r, a.Container, &w)
	if !p.moves(r) {
		return nil // the hook has taken over
	}
	if !ok {
		p.count(Traffic{RefusedPoses: 1})
		if r.owner == p {
			r.used = true
			r.grant()
		}
		return nil
	}
	if w.Marks&interp.Rest != 0 {
		r.giver = nil
	}
	return p.accept(r, &w, container)
}

func (p *Peer) relayOffset() float64 {
	return wire.RoundTick(p.restamp.Value() * p.server.time.TickRate)
}

func (p *Peer) relayValues(r *replica, a *clientMessage, tick float64) error {
	s := p.server
	for _, v := range a.Vars {
		i := wire.Index(s.told.Vars, v.Name)
		if i < 0 {
			return fmt.Errorf("variable %.40q is not declared", v.Name)
		}
		if slices.Contains(s.config.ServerVars, v.Name) {
			continue
		}
		if err := s.variables[i].Set(systems.ID(r.entity), tick, v.Value); err != nil {
			return err
		}
	}
	return nil
}

// vet returns the container of an owner's pose, and whether the pose may stand.
func (p *Peer) vet(r *replica, containerID uint64, w *interp.Waypoint) (*replica, bool) {
	s := p.server
	container := s.byID[containerID]
	if containerID != 0 && !p.mayBoard(r, container) {
		return nil, false
	}
	if s.config.CheckPose == nil {
		return container, true
	}
	// The hook works relative to the origin. Its own copy keeps w on the stack.
	origin, seen := s.system.Origin(), &s.checked
	if *seen = *w; container != nil {
		seen.Container = systems.ID(container.entity)
	} else {
		seen.Position = seen.Position.Add(origin)
	}
	if !s.config.CheckPose(p, r.entity, seen) {
		return nil, false
	}
	if *w = *seen; w.Container == (interp.ID{}) {
		w.Position = w.Position.Sub(origin)
		return nil, true
	}
	container = s.byEntity[systems.Entity(w.Container)]
	return container, container != nil && s.alive(container.entity)
}

// mayBoard refuses a cycle, and a container that the client cannot see:
// boarding it would bring it into sight.
func (p *Peer) mayBoard(r, container *replica) bool {
	if container == nil || !p.server.alive(container.entity) {
		return false
	}
	if container == r.container {
		return true
	}
	for depth, outer := 1, container; outer != nil; depth, outer = depth+1, outer.container {
		if outer == r || outer.version == 0 || depth >= interp.MaxDepth {
			return false
		}
	}
	return p.slotOf(container) >= 0
}

func (p *Peer) accept(r *replica, w *interp.Waypoint, container *replica) error {
	s := p.server
	if r.unplaced {
		// Nobody has seen the stand-in pose, and nobody is to glide from it.
		r.teleport = true
	} else {
		p.wake(r, w.Tick)
	}
	if err := s.take(r, w, container); err != nil {
		return err
	}
	if r.unplaced {
		r.unplaced, r.handing = false, false
	}
	var carrier ecs.Entity
	if r.container != nil && s.alive(r.container.entity) {
		carrier = r.container.entity
	} else if r.container != nil {
		return nil
	}
	s.precision.Restore(&r.last, &s.message)
	s.write(r.entity, carrier, &s.message.Pose)
	return nil
}

// wake starts a slow owner's move one of its own intervals before its waypoint.
// A client would start it one of the server's before, and draw it too fast.
func (p *Peer) wake(r *replica, tick float64) {
	s := p.server
	interval := p.restamp.Interval() * s.time.TickRate
	start := max(tick-interval, s.sentTick+wire.TickStep)
	if r.version == 0 || r.moving() || tick-start < 1.5*float64(s.every) || start <= r.last.Tick() {
		return
	}
	still := r.last
	still.SetTick(start)
	still.Marks &^= interp.Rest | interp.Teleport
	s.push(r, &still)
}
