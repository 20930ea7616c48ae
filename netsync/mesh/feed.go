package mesh

import (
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
	// worldPose returns a source's absolute pose.
	worldPose func(*source) interp.Pose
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
	switch {
	case !introduce && !group.Updated(s.index):
		return false
	case !introduce && s.inStep && !f.private(f.sender.Entities.ID(f.sender.Container(s.index))):
		group.WriteUpdate(frame, s.slot, s.index)
		return true
	}
	keyframe := group.Keyframe(s.index)
	edited := f.leaveOutPrivateContainers(s, keyframe.Items)
	if introduce {
		frame.Keyframe(s.slot, s.ID, s.Kind, s.label(), keyframe.Items)
	} else {
		frame.Keyframe(s.slot, s.ID, "", nil, keyframe.Items)
	}
	s.introduced, s.inStep = true, keyframe.Whole && !edited
	return true
}

// private reports whether a container is replicated to clients alone.
func (f *feed) private(container uint64) bool { return container != 0 && !f.shared(container) }

// leaveOutPrivateContainers edits a keyframe for readers who cannot place a pose in
// such a container. The newest pose becomes the source's pose in the world, and an
// earlier item loses its pose.
func (f *feed) leaveOutPrivateContainers(s *source, items []wire.Item) (edited bool) {
	newest := f.newest(s)
	for i := range items {
		item := &items[i]
		if !item.HasPose || !f.private(item.Container) {
			continue
		}
		edited = true
		pose := f.worldPose(s)
		w := interp.Waypoint{Tick: item.Tick(), Position: pose.Position, Rotation: pose.Rotation, Marks: item.Marks & interp.Teleport}
		point, err := f.sender.Precision().Quantise(&w, 0, f.sender.Entities.Carries(s.index))
		item.HasPose = err == nil && item.Subticks == newest.Subticks
		if item.HasPose {
			point.KeepScale(&item.Point)
			item.Point = point
		}
	}
	return edited
}
