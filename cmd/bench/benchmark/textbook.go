package benchmark

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"
	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

type waypoint struct {
	tick     float64
	position mgl64.Vec3
	rotation mgl64.Quat
}

// plainWorld is the arche world under the baselines.
type plainWorld struct {
	*workload
	world       arche.World
	transformID ecs.ID
	filter      ecs.Filter
	entities    []ecs.Entity
}

func (p *plainWorld) build(w *workload) {
	p.workload, p.world = w, arche.NewWorld()
	p.transformID = ecs.ComponentID[components.Transform](&p.world)
	p.filter = ecs.All(p.transformID)
	p.entities = populate(arche.NewBuilder(&p.world, p.transformID), len(w.poses))
}

func (p *plainWorld) transform(slot int32) interp.Transform {
	return *(*components.Transform)(p.world.Get(p.entities[slot], p.transformID))
}

// sliced is what a good programmer writes in an hour: a slice of waypoints for
// each entity, a query, a lerp and a slerp. It validates nothing and, once the
// slices have grown, allocates nothing.
type sliced struct {
	plainWorld
	// buffers is by entity id, since a slice is not safe in an arche component.
	buffers [][]waypoint
	rows    []ecs.Entity
	byHand  bool
}

func newTextbook(w *workload, byHand bool) *sliced {
	s := &sliced{buffers: make([][]waypoint, len(w.poses)+1), byHand: byHand}
	s.build(w)
	return s
}

func (s *sliced) prepare() error {
	s.rows = s.rows[:0]
	for _, slot := range s.senders {
		s.rows = append(s.rows, s.entities[slot])
	}
	return nil
}

func (s *sliced) step() error {
	if delta, ok := s.shifting(); ok {
		s.shift(delta)
		return nil
	}
	for i, e := range s.rows {
		s.buffers[e.ID()] = append(s.buffers[e.ID()], waypoint{s.tick, s.update[i].Position, s.update[i].Rotation})
	}
	tick := s.renderTick
	for query := s.world.Query(s.filter); query.Next(); {
		buffer := &s.buffers[query.Entity().ID()]
		for len(*buffer) > 2 && (*buffer)[1].tick <= tick {
			*buffer = (*buffer)[:copy(*buffer, (*buffer)[1:])]
		}
		if len(*buffer) < 2 {
			continue
		}
		a, b, out := &(*buffer)[0], &(*buffer)[1], (*components.Transform)(query.Get(s.transformID))
		t := mgl64.Clamp((tick-a.tick)/(b.tick-a.tick), 0, 1)
		if s.byHand {
			blendByHand(a, b, t, out)
			continue
		}
		out.Position = a.position.Add(b.position.Sub(a.position).Mul(t))
		out.Rotation = mgl64.QuatSlerp(a.rotation, b.rotation, t)
	}
	return nil
}

// blendByHand is the same with the arithmetic written out, and a polynomial for
// the slerp of a small turn. What is left between it and driftless is the layout.
func blendByHand(a, b *waypoint, t float64, out *components.Transform) {
	for i := range out.Position {
		out.Position[i] = a.position[i] + (b.position[i]-a.position[i])*t
	}
	p, q := &a.rotation, &b.rotation
	cos := p.W*q.W + p.V[0]*q.V[0] + p.V[1]*q.V[1] + p.V[2]*q.V[2]
	d := math.Abs(cos) - 1
	if d < -0.03 {
		out.Rotation = mgl64.QuatSlerp(*p, *q, t)
		return
	}
	weight := func(t float64) float64 { return t * (1 + d*(t*t-1)*(1.0/3)*(1+d*(t*t-4)*0.1)) }
	kp, kq := weight(1-t), math.Copysign(weight(t), cos)
	out.Rotation.W = kp*p.W + kq*q.W
	for i := range out.Rotation.V {
		out.Rotation.V[i] = kp*p.V[i] + kq*q.V[i]
	}
}

func (s *sliced) shift(delta mgl64.Vec3) {
	for query := s.world.Query(s.filter); query.Next(); {
		out := (*components.Transform)(query.Get(s.transformID))
		out.Position = out.Position.Add(delta)
		buffer := s.buffers[query.Entity().ID()]
		for i := range buffer {
			buffer[i].position = buffer[i].position.Add(delta)
		}
	}
}
