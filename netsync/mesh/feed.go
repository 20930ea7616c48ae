package mesh

import (
	"slices"

	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// feed is the mesh as a reader of the server's sender. Other workers get the very
// updates that clients at the full rate get, from the one encoding.
type feed struct {
	sender *send.Sender
	// shared reports whether other workers know the entity with a network id.
	shared func(id uint64) bool
	// placedPose returns a passenger's absolute pose, and now the world's tick.
	placedPose func(*source) interp.Pose
	now        func() float64
}

// follow has a source's updates encoded while the server replicates it, and
// reports whether there is anything to publish.
func (f *feed) follow(s *source) bool {
	if i := f.sender.Entities.Find(s.ID); i != s.index {
		f.drop(s)
		if f.sender.Log.Has(i) {
			s.index = i
			f.sender.FullRate().Watch(i)
		}
	}
	return s.index != send.None
}

// drop undoes [feed.follow].
func (f *feed) drop(s *source) {
	if s.index != send.None {
		f.sender.FullRate().Unwatch(s.index)
	}
	s.index, s.introduced = send.None, false
}

// newest returns a source's newest point, which is zero if it has none.
func (f *feed) newest(s *source) (point send.Entry) {
	f.sender.Log.Newest(s.index, &point)
	return point
}

// begin starts a frame that this send's updates can be copied into.
func (f *feed) begin(frame *wire.Frame, buffer []byte) {
	frame.Begin(buffer, float64(f.sender.FullRate().Announced()), 0)
}

// write adds what is new of a source to its cell's frame, or with introduce all
// that a new reader needs. It reports whether it added anything.
func (f *feed) write(frame *wire.Frame, s *source, introduce bool) bool {
	if s.index == send.None {
		return false
	}
	introduce = introduce || !s.introduced
	if introduce {
		s.holdings = s.holdings[:0]
	}
	moved := f.writePose(frame, s, introduce)
	return f.sender.Publish(frame, s.slot, s.index, &s.holdings) || moved
}

func (f *feed) writePose(frame *wire.Frame, s *source, introduce bool) bool {
	group := f.sender.FullRate()
	updated := introduce || group.Updated(s.index)
	var placed []wire.Item
	if f.private(f.sender.Entities.ID(f.sender.Container(s.index))) {
		placed = f.placeInWorld(s, introduce)
	} else {
		s.placed = nil
		if updated && !introduce && s.inStep {
			group.WriteUpdate(frame, s.slot, s.index)
			return true
		}
	}
	if !updated && placed == nil {
		return false
	}
	keyframe := group.Keyframe(s.index)
	s.inStep = keyframe.Whole && s.placed == nil
	for i := range keyframe.Items {
		if item := &keyframe.Items[i]; item.HasPose && f.private(item.Container) {
			item.HasPose, s.inStep = false, false
		}
	}
	items := append(slices.Clip(keyframe.Items), placed...)
	if introduce {
		frame.Keyframe(s.slot, s.ID, s.Kind, s.label(), items)
	} else {
		frame.Keyframe(s.slot, s.ID, "", nil, items)
	}
	s.introduced = true
	return true
}

// private reports whether a container is replicated to clients alone.
func (f *feed) private(container uint64) bool { return container != 0 && !f.shared(container) }

// placeInWorld returns the waypoint for a passenger of such a container, which other workers have as an entity in the
// world. It moves, rests and jumps when the passenger or its containers do. There is none if it is known to rest.
func (f *feed) placeInWorld(s *source, must bool) []wire.Item {
	newest, pose := f.newest(s), f.placedPose(s)
	w := interp.Waypoint{Tick: max(newest.Tick(), f.now()), Position: pose.Position, Rotation: pose.Rotation}
	point, err := f.sender.Precision().Quantise(&w, 0, f.sender.Entities.Carries(s.index))
	if err != nil {
		return nil // the server has logged that
	}
	point.KeepScale(&newest.Point)
	if newest.Has(interp.WorldVelocity) {
		point.Marks, point.Speeds[0] = point.Marks|interp.HasVelocity, newest.Speeds[0]
	}
	last := s.placed
	switch {
	case last == nil:
		point.Marks |= newest.Marks & interp.Teleport
	case point.Subticks <= last.Subticks && !must:
		return nil
	case f.jumpedSince(s.index, last.Subticks):
		point.Marks |= interp.Teleport
	case point.SamePose(last) && last.Marks&interp.Rest != 0 && !must:
		return nil
	case point.SamePose(last):
		point.Marks = point.Marks&^interp.HasVelocity | interp.Rest
	}
	s.placed = &point
	return []wire.Item{{Point: point, HasPose: true}}
}

// jumpedSince reports whether an entity, or a container around it, has been teleported after a tick.
func (f *feed) jumpedSince(i send.Index, subticks int64) bool {
	var newest send.Entry
	for depth := 0; depth <= interp.MaxDepth && f.sender.Log.Newest(i, &newest); depth, i = depth+1, f.sender.Container(i) {
		if newest.Has(interp.Teleport) && newest.Subticks > subticks {
			return true
		}
	}
	return false
}
