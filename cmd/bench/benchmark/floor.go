package benchmark

import "github.com/driftless/driftless/interp"

// streaming computes nothing and only moves the least memory that any variant
// must: for each entity it reads 64 bytes and writes a transform every frame, and
// writes 64 bytes every third. For a shift it makes one pass over the transforms.
type streaming struct {
	*workload
	records    [][8]float64
	transforms []interp.Transform
}

func newFloor(w *workload) *streaming {
	return &streaming{w, make([][8]float64, len(w.poses)), make([]interp.Transform, len(w.poses))}
}

func (*streaming) prepare() error { return nil }

func (s *streaming) step() error {
	transforms := s.transforms[:len(s.records)]
	if delta, ok := s.shifting(); ok {
		x, y, z := delta.Elem()
		for i := range transforms {
			p := &transforms[i].Position
			p[0], p[1], p[2] = p[0]+x, p[1]+y, p[2]+z
		}
		return nil
	}
	if len(s.senders) > 0 {
		record := [8]float64{s.tick}
		for i := range s.records {
			s.records[i] = record
		}
	}
	for i := range s.records {
		r, out := &s.records[i], &transforms[i]
		out.Position[0], out.Position[1], out.Position[2], out.Rotation.W = r[0], r[1], r[2], r[3]
		out.Rotation.V[0], out.Rotation.V[1], out.Rotation.V[2] = r[4], r[5], r[6]
		out.Scale[0], out.Scale[1], out.Scale[2] = r[7], r[7], r[7]
	}
	return nil
}

func (s *streaming) transform(slot int32) interp.Transform { return s.transforms[slot] }
