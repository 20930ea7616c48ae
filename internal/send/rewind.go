package send

import (
	"slices"

	"github.com/driftless/driftless/internal/lifetime"
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// rewinder works out what a client drew, only when it is asked. It pushes the few
// points around a tick into a scratch store, and samples that with the very code
// that a client draws with.
type rewinder struct {
	entities  *Entities
	precision *wire.Precision
	drawing   interp.Config

	// These say what the store is set up for.
	stream *stream
	curve  interp.Curve
	tick   timeline.Tick
	store  *interp.Store
	// containers lists those in the store, which stay there until the aim changes.
	// The first filled of them have their points.
	containers []Index
	filled     int
	ids        sparse.Table[Index, interp.ID]

	points  []Entry
	message wire.Message
}

// The store's ids. Every entity that is no container has the same one in turn.
const (
	entityID = 1 + iota
	valueID
	// unknownID stands for a container with no points, and never has any.
	unknownID
	firstContainerID
)

// containerSeconds is how far either side of the tick a container's points are
// loaded. A crossing needs the container's pose at the passenger's own points,
// which are this far apart at most.
const containerSeconds = 2.5

// aim prepares for questions about one stream, on one curve, at one tick.
func (w *rewinder) aim(s *stream, curve interp.Curve, tick timeline.Tick) {
	if s == w.stream && curve == w.curve && tick == w.tick {
		return
	}
	w.forget()
	w.stream, w.curve, w.tick = s, curve, tick
	config := w.drawing
	config.SendRate /= float64(s.divisor)
	config.Curve, config.Extrapolation, config.Correction = curve, interp.NoExtrapolation, interp.Off
	// The server's settings have been checked, and so have the points in the log.
	// The store therefore refuses nothing in this file.
	if w.store == nil {
		w.store, _ = interp.NewStore(nil)
	}
	_ = w.store.Configure(&config)
}

func (w *rewinder) forget() {
	for _, i := range w.containers {
		w.store.Clear(*w.ids.Find(i))
		w.ids.Delete(i)
	}
	w.stream, w.containers, w.filled = nil, w.containers[:0], 0
}

func (w *rewinder) sample(i Index) (sample interp.Sample, container Index, ok bool) {
	if w.tick >= w.endedAt(i) {
		return sample, None, false
	}
	begun := w.read(i, w.tick, w.tick)
	if !begun && !w.hadValue(i) {
		return sample, None, false
	}
	if len(w.points) == 0 {
		return sample, None, true
	}
	id := interp.ID{Index: entityID}
	if w.entities.Carries(i) {
		id = w.containerID(i)
	} else {
		w.store.Clear(id)
		w.push(id)
	}
	w.fillContainers()
	sample = lifetime.Sample(w.store, id, float64(w.tick), w.endOf)
	if sample.State == interp.Hidden {
		return interp.Sample{}, None, false
	}
	container, sample.Container = w.indexOf(sample.Container), interp.ID{}
	return sample, container, true
}

// read gathers, newest first, the points that shape an entity's path from one tick
// to another. It reports whether the path had begun by the first of them.
func (w *rewinder) read(i Index, from, until timeline.Tick) (begun bool) {
	// The smooth curve depends on two points before the start of its segment.
	wanted := 1
	if w.curve == interp.Smooth {
		wanted = keyframeDepth
	}
	w.points = w.points[:0]
	var points pointReader
	var point Entry
	for points.open(w.stream, i); wanted > 0 && points.next(&point); {
		if point.At() > until {
			w.points = w.points[:0] // of those after the span, only the first counts
		}
		w.points = append(w.points, point)
		if point.At() <= from {
			begun = true
			wanted--
		}
	}
	return begun || points.cut
}

// push gives the store the points that were read, as a client would decode them.
func (w *rewinder) push(id interp.ID) {
	for p := range slices.Backward(w.points) {
		point := &w.points[p]
		w.precision.Restore(&point.Point, &w.message)
		pose := &w.message.Pose
		pose.Tick = point.Tick()
		if point.Container != 0 {
			pose.Container = w.containerID(w.entities.resolve(point.Container, point.Carrier))
		}
		_ = w.store.Push(id, pose)
	}
}

// containerID returns a container's id in the store. Its points follow with
// [rewinder.fillContainers].
func (w *rewinder) containerID(i Index) interp.ID {
	if id := w.ids.Find(i); id != nil {
		return *id
	}
	var points pointReader
	points.open(w.stream, i)
	if !points.more {
		return interp.ID{Index: unknownID}
	}
	id := interp.ID{Index: firstContainerID + uint32(len(w.containers))}
	*w.ids.Ensure(i) = id
	w.containers = append(w.containers, i)
	return id
}

// fillContainers loads every container that has been named, and those that their
// own points name.
func (w *rewinder) fillContainers() {
	reach := w.stream.clock.Seconds(containerSeconds) + w.stream.interval()
	for ; w.filled < len(w.containers); w.filled++ {
		i := w.containers[w.filled]
		w.read(i, w.tick.Plus(-reach), w.tick.Plus(reach))
		w.push(*w.ids.Find(i))
	}
}

func (w *rewinder) indexOf(id interp.ID) Index {
	if id.Index < firstContainerID {
		return None
	}
	return w.containers[id.Index-firstContainerID]
}

func (w *rewinder) endedAt(i Index) timeline.Tick {
	if ended := w.entities.list[i].endedIn; ended != notEnded {
		return w.stream.clock.worldTickOf(ended)
	}
	return timeline.Forever
}

func (w *rewinder) endOf(id interp.ID) float64 {
	return float64(w.endedAt(w.indexOf(id)))
}

func (w *rewinder) hadValue(i Index) bool {
	for index := range w.stream.values.variables {
		if _, ok := w.value(i, index); ok {
			return true
		}
	}
	return false
}

func (w *rewinder) value(i Index, index int) (interp.Value, bool) {
	var keys keyReader
	var before, after key
	found, hasAfter := false, false
	for keys.open(w.stream, index, i); !found && keys.next(&before); {
		found = before.tick <= w.tick
		if !found {
			after, hasAfter = before, true
		}
	}
	switch {
	case !found || w.tick >= w.endedAt(i):
		return interp.Value{}, false
	case !hasAfter:
		return before.value, true
	}
	declared := &w.stream.values.variables[index]
	variable := w.store.Variable(declared.Name)
	if variable == nil {
		variable, _ = w.store.Declare(declared.Name, declared.Kind, declared.Latch)
	}
	// Set empties the series and keeps its memory. Its own key is out of the way.
	id := interp.ID{Index: valueID}
	_ = variable.Set(id, -interp.MaxMagnitude, before.value)
	for _, k := range [...]*key{&before, &after} {
		_ = variable.Push(id, float64(k.tick), k.value, w.marksWith(i, k))
	}
	return variable.Sample(id, float64(w.tick))
}

// marksWith returns the marks of the point that a key shared its item with. A
// client applies those to the value too.
func (w *rewinder) marksWith(i Index, k *key) (marks interp.Marks) {
	if k.atRest && w.stream.divisor == 1 {
		marks = interp.Rest
	}
	var points pointReader
	var point Entry
	for points.open(w.stream, i); points.next(&point) && point.sentIn >= k.sentIn; {
		if point.sentIn == k.sentIn && point.At() == k.tick {
			marks = point.Marks & (interp.Rest | interp.Teleport)
		}
	}
	return marks
}
