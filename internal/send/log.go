package send

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// Log is the only memory of the poses that were sent.
//
// Each entity's newest point is its head, in a column. When another point takes
// its place, a record of the way back is appended to the pages, so the log is read
// from the newest point backwards. An entity at rest therefore holds on to no
// page, and the pages of an old send are freed without being looked at.
type Log struct {
	clock  *clock
	pages  *pages
	heads  []head
	extras sparse.Table[Index, extras]
	// stopped holds the entities that have a point at rest in the coming send.
	stopped sparse.Set[Index]
	record  []byte // scratch
}

// head is one cache line, and all that a send reads or writes for most entities.
type head struct {
	position [3]int64
	subticks int64
	sentIn   timeline.Send
	earlier  address
	rotation [3]int32
	form     uint8
	marks    interp.Marks
	// exists is false until the entity's first point.
	exists bool
	// hasExtras says that the point has a container, a scale or a velocity.
	hasExtras bool
}

// extras is the rest of a head, for the entities that have any of it.
type extras struct {
	container uint64
	carrier   Index
	scale     [3]float32
	speeds    [2][3]int32
}

// start makes an index a new entity's, with no points.
func (l *Log) start(i Index) {
	l.heads = sparse.Reach(l.heads, i)
	l.heads[i] = head{}
	l.extras.Delete(i)
}

// Has reports whether an entity has any point.
func (l *Log) Has(i Index) bool { return l.heads[i].exists }

// Moving reports whether an entity has a point, and its newest is not at rest.
func (l *Log) Moving(i Index) bool { return l.heads[i].exists && l.heads[i].marks&interp.Rest == 0 }

// changedSince reports whether an entity has a point that was added after a send.
func (l *Log) changedSince(i Index, send timeline.Send) bool {
	return l.heads[i].exists && l.heads[i].sentIn > send
}

// NewestTick returns the tick of an entity's newest point, or 0 if it has none.
func (l *Log) NewestTick(i Index) timeline.Tick {
	return timeline.Tick(float64(l.heads[i].subticks) * wire.TickStep)
}

// Position returns the position of an entity's newest point, in steps of the precision.
func (l *Log) Position(i Index) *[3]int64 { return &l.heads[i].position }

// Newest reads an entity's newest point, whether or not that has been sent yet.
// It is false, and the entry is zero, if the entity has none.
func (l *Log) Newest(i Index, e *Entry) bool {
	h := &l.heads[i]
	*e = Entry{sentIn: h.sentIn, earlier: h.earlier}
	e.Subticks, e.Form, e.Marks = h.subticks, h.form, h.marks
	for axis := range 3 {
		e.Parts[axis], e.Parts[3+axis] = h.position[axis], int64(h.rotation[axis])
	}
	if h.hasExtras {
		x := l.extras.Find(i)
		e.Container, e.Carrier, e.Scale, e.Speeds = x.container, x.carrier, x.scale, x.speeds
	}
	return h.exists
}

// Container returns the id and the index of the newest point's container.
func (l *Log) Container(i Index) (uint64, Index) {
	if !l.heads[i].hasExtras {
		return 0, None
	}
	x := l.extras.Find(i)
	return x.container, x.carrier
}

// back makes an entry the entity's point before it. It is false, and changes
// nothing, if there was none or it is no longer kept.
func (l *Log) back(e *Entry) bool {
	record := l.pages.read(e.earlier)
	if record != nil {
		e.undo(record, l.clock.intervalSubticks)
	}
	return record != nil
}

// append makes a point the entity's newest, to go out with the coming send. before
// is the newest so far, or nil.
func (l *Log) append(i Index, point, before *Entry) {
	point.sentIn, point.earlier = l.clock.send, 0
	if before != nil {
		gap := point.At().Since(before.At())
		if before.Has(interp.Rest) {
			gap = 0
		}
		l.record = appendGeneral(l.record[:0], point, before)
		point.earlier = l.pages.put(l.record, l.clock.send, l.clock.outlast(point.At(), gap))
	}
	l.setNewest(i, point)
	if point.Has(interp.Rest) {
		l.stopped.Add(i)
	}
}

func (l *Log) setNewest(i Index, e *Entry) {
	h := &l.heads[i]
	*h = head{subticks: e.Subticks, sentIn: e.sentIn, earlier: e.earlier, form: e.Form, marks: e.Marks, exists: true}
	for axis := range 3 {
		h.position[axis], h.rotation[axis] = e.Parts[axis], int32(e.Parts[3+axis])
	}
	x := extras{container: e.Container, carrier: e.Carrier, scale: e.Scale, speeds: e.Speeds}
	if x == (extras{}) && !e.Has(interp.HasScale|interp.HasVelocity|interp.HasAngularVelocity) {
		l.extras.Delete(i)
		return
	}
	*l.extras.Ensure(i) = x
	h.hasExtras = true
}

// Bare reports whether an entity's newest point has no container, scale or velocity.
func (l *Log) Bare(i Index) bool { return !l.heads[i].hasExtras }

// Scaled reports whether an entity has ever been sent with a scale.
func (l *Log) Scaled(i Index) bool { return l.heads[i].marks&interp.HasScale != 0 }

// ScaledAs reports whether an entity's newest point has the given scale. scaled
// says that the scale is worth reporting, if none has been so far.
func (l *Log) ScaledAs(i Index, scale *mgl64.Vec3, scaled bool) bool {
	if !l.Scaled(i) {
		return !scaled
	}
	return l.extras.Find(i).scale == [3]float32{float32(scale[0]), float32(scale[1]), float32(scale[2])}
}

// Rests reports whether an entity is at rest in just this pose, so that offering
// the pose would add nothing.
func (l *Log) Rests(i Index, pose *wire.Pose) bool {
	h := &l.heads[i]
	return h.marks&interp.Rest != 0 && h.differences(pose) == 0
}

// differences is zero if the head has the pose.
func (h *head) differences(pose *wire.Pose) int64 {
	rotation := (h.rotation[0] ^ pose.Rotation[0]) | (h.rotation[1] ^ pose.Rotation[1]) | (h.rotation[2] ^ pose.Rotation[2])
	return (h.position[0] ^ pose.Position[0]) | (h.position[1] ^ pose.Position[1]) | (h.position[2] ^ pose.Position[2]) |
		int64(rotation) | int64(uint32(h.form)^pose.Form)
}
