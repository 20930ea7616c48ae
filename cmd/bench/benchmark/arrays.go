package benchmark

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// plainArrays is the least that draws the same frames: the last snapshots as arrays, with a lerp and a
// normalised lerp. It has no ECS and no rules, and needs every entity in every snapshot.
type plainArrays struct {
	*workload
	// snapshots is by tick, round and round.
	snapshots  [][]interp.Pose
	transforms []interp.Transform
}

func newPlainArrays(w *workload) *plainArrays {
	a := &plainArrays{workload: w, transforms: make([]interp.Transform, len(w.poses))}
	for range max(delay+1, w.depth) {
		a.snapshots = append(a.snapshots, make([]interp.Pose, len(w.poses)))
	}
	return a
}

func (*plainArrays) prepare() error { return nil }

func (a *plainArrays) at(tick int) []interp.Pose { return a.snapshots[tick%len(a.snapshots)] }

func (a *plainArrays) step() error {
	if delta, ok := a.shifting(); ok {
		a.shift(delta)
		return nil
	}
	newest := a.at(int(a.tick))
	if a.shuffled {
		for i, slot := range a.senders {
			newest[slot] = a.update[i]
		}
	} else {
		copy(newest, a.update)
	}
	if a.renderTick >= 0 {
		tick, share := math.Modf(a.renderTick)
		a.draw(a.at(int(tick)), a.at(int(tick)+1), share)
	}
	return nil
}

func (a *plainArrays) shift(delta mgl64.Vec3) {
	for i := range a.transforms {
		a.transforms[i].Position = a.transforms[i].Position.Add(delta)
	}
	for _, snapshot := range a.snapshots {
		for i := range snapshot {
			snapshot[i].Position = snapshot[i].Position.Add(delta)
		}
	}
}

func (a *plainArrays) draw(from, to []interp.Pose, share float64) {
	for i := range a.transforms {
		p, q, out := &from[i], &to[i], &a.transforms[i]
		for axis := range 3 {
			out.Position[axis] = p.Position[axis] + share*(q.Position[axis]-p.Position[axis])
		}
		w := p.Rotation.W + share*(q.Rotation.W-p.Rotation.W)
		x := p.Rotation.V[0] + share*(q.Rotation.V[0]-p.Rotation.V[0])
		y := p.Rotation.V[1] + share*(q.Rotation.V[1]-p.Rotation.V[1])
		z := p.Rotation.V[2] + share*(q.Rotation.V[2]-p.Rotation.V[2])
		scale := 1 / math.Sqrt(w*w+x*x+y*y+z*z)
		out.Rotation.W, out.Rotation.V[0], out.Rotation.V[1], out.Rotation.V[2] = w*scale, x*scale, y*scale, z*scale
	}
}

func (a *plainArrays) transform(slot int32) interp.Transform { return a.transforms[slot] }
