package send

import (
	"github.com/driftless/driftless/internal/despawn"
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
	reader *Reader
	stream *stream
	curve  interp.Curve
	tick   timeline.Tick
	store  *interp.Store
	// containers lists the lives in the store, which stay there until the aim changes.
	// The first filled of them have their points.
	containers []loadedLife
	filled     int
	// newest holds the place in that list of each entity's last, counted from 1.
	newest sparse.Table[Index, int]
	// lostContainer says that one of them had despawned by the tick. Its passengers rest
	// where they were then, so firstEnd is the earliest such despawn, or else the tick.
	lostContainer bool
	firstEnd      timeline.Tick

	window  pointWindow
	message wire.Message
}

type loadedLife struct {
	life
	// other is the place of another life of the same entity, or 0.
	other int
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

// aim prepares for questions about one reader, at one rate, on one curve, at one tick.
func (w *rewinder) aim(r *Reader, s *stream, curve interp.Curve, tick timeline.Tick) {
	if r == w.reader && s == w.stream && curve == w.curve && tick == w.tick {
		return
	}
	w.forget()
	w.reader, w.stream, w.curve, w.tick = r, s, curve, tick
	config := w.drawing
	// A client at a lower rate widens the snap distance in the same way.
	config.SnapDistance = min(config.SnapDistance*float64(s.divisor), interp.MaxMagnitude)
	config.Curve, config.Extrapolation, config.Correction = curve, interp.NoExtrapolation, interp.Off
	// The server's settings have been checked, and so have the points in the log.
	// The store therefore refuses nothing in this file.
	if w.store == nil {
		w.store, _ = interp.NewStore(nil)
	}
	_ = w.store.Configure(&config)
}

func (w *rewinder) forget() {
	w.forgetContainers()
	w.reader, w.stream = nil, nil
}

func (w *rewinder) forgetContainers() {
	for n, l := range w.containers {
		w.store.Clear(containerID(n + 1))
		w.newest.Delete(l.entity)
	}
	clear(w.containers)
	w.containers, w.filled, w.lostContainer = w.containers[:0], 0, false
}

func (w *rewinder) sample(i Index) (sample interp.Sample, container Index, ok bool) {
	l, ok := w.reader.lifeAt(i, w.tick, everything)
	if !ok || w.tick >= l.Until {
		return sample, None, false
	}
	w.read(&l, w.tick, w.tick)
	hadComponentsAlone := len(w.window.points) == 0 && w.stream.components.firstAt.Find(i) != nil
	if !w.window.begun() && !w.hadValue(i) && !hadComponentsAlone {
		return sample, None, false
	}
	if len(w.window.points) == 0 {
		return sample, None, true
	}
	id := interp.ID{Index: entityID}
	if w.entities.Carries(i) {
		id = w.load(&l)
	} else {
		w.store.Clear(id)
		w.push(id)
	}
	w.fillContainers()
	if w.lostContainer {
		defer w.startAfresh()
		id = w.replayDespawns(&l)
	}
	sample = w.store.Sample(id, float64(w.tick))
	if sample.State == interp.Hidden {
		return interp.Sample{}, None, false
	}
	container, sample.Container = w.indexOf(sample.Container), interp.ID{}
	return sample, container, true
}

// read gathers the points that shape a life's path from one tick to another.
func (w *rewinder) read(l *life, from, until timeline.Tick) {
	// The smooth curve depends on two points before the start of its segment.
	w.window.from, w.window.until, w.window.before = from, until, 1
	if w.curve == interp.Smooth {
		w.window.before = keyframeDepth
	} else if w.drawing.SnapDistance > 0 {
		w.window.before = 2 // the speed into the start tells a gap from a jump
	}
	w.window.read(l.entity, l.supply, &w.reader.keyframes, l.notBefore)
}

// replayDespawns loads a life again, and takes the store through the despawns of its
// containers as a client did. That leaves the store fit for no other question.
func (w *rewinder) replayDespawns(l *life) interp.ID {
	w.startAfresh()
	id := w.load(l)
	w.fillContainers()
	for n := range w.containers {
		if end := w.containers[n].Until; end <= w.tick {
			despawn.Add(w.store, containerID(n+1), float64(end))
		}
	}
	w.store.Update(float64(w.tick))
	return id
}

func (w *rewinder) startAfresh() {
	w.forgetContainers()
	w.store.Reset()
}

// push gives the store the points that were read, as a client would decode them.
func (w *rewinder) push(id interp.ID) {
	for p := range w.window.points {
		point := &w.window.points[p]
		w.precision.Restore(&point.Point, &w.message)
		pose := &w.message.Pose
		pose.Tick = point.Tick()
		if point.Container != 0 {
			pose.Container = w.containerOf(point)
		}
		_ = w.store.Push(id, pose)
	}
}

// containerOf returns the store's id for what a point rides in.
func (w *rewinder) containerOf(point *delivery) interp.ID {
	r := w.reader
	l, ok := r.lifeAt(w.entities.resolve(point.Container, point.Carrier), point.At(), point.in)
	// When a container comes back into sight, a client takes aboard the points that came
	// ahead of it, but not those from before its new life.
	if ok && l.notBefore != timeline.Never && point.At() < l.From && r.keyframes.beganAfter(l.supply, point.in) {
		l, ok = r.lifeAt(l.entity, l.notBefore.Plus(-timeline.Step), everything)
	}
	if !ok {
		return interp.ID{Index: unknownID}
	}
	return w.load(&l)
}

// load returns a container's id in the store. Its points follow with
// [rewinder.fillContainers].
func (w *rewinder) load(l *life) interp.ID {
	newest := w.newest.Ensure(l.entity)
	for place := *newest; place != 0; place = w.containers[place-1].other {
		if w.containers[place-1].Until == l.Until {
			return containerID(place)
		}
	}
	if len(w.containers) == 0 {
		w.firstEnd = w.tick
	}
	w.firstEnd = min(w.firstEnd, l.Until)
	w.containers = append(w.containers, loadedLife{*l, *newest})
	*newest = len(w.containers)
	w.lostContainer = w.lostContainer || l.Until <= w.tick
	return containerID(*newest)
}

func containerID(place int) interp.ID { return interp.ID{Index: firstContainerID + uint32(place) - 1} }

// fillContainers loads every container that has been named, and those that their
// own points name.
func (w *rewinder) fillContainers() {
	reach := w.stream.clock.Seconds(containerSeconds) + w.stream.interval()
	for ; w.filled < len(w.containers); w.filled++ {
		w.read(&w.containers[w.filled].life, w.firstEnd.Plus(-reach), w.tick.Plus(reach))
		w.push(containerID(w.filled + 1))
	}
}

func (w *rewinder) indexOf(id interp.ID) Index {
	if id.Index < firstContainerID {
		return None
	}
	return w.containers[id.Index-firstContainerID].entity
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
	from, lag := w.valueStream(i)
	for keys.open(from, index, i); !found && keys.next(&before); {
		before.tick = before.tick.Plus(lag)
		found = before.tick <= w.tick
		if !found {
			after, hasAfter = before, true
		}
	}
	switch {
	case !found:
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
		_ = variable.Push(id, float64(k.tick), k.value, marksWith(from, i, k))
	}
	return variable.Sample(id, float64(w.tick))
}

// valueStream returns where the reader had an entity's values from, and how much later.
func (w *rewinder) valueStream(i Index) (*stream, timeline.Ticks) {
	l, _ := w.reader.lifeAt(i, w.tick, everything)
	if from, lag := w.reader.keyframes.valuesAt(l.supply, w.tick); from != nil {
		return from, lag
	}
	return w.stream, 0
}

// marksWith returns the marks of the point that a key shared its item with. A
// client applies those to the value too.
func marksWith(s *stream, i Index, k *key) (marks interp.Marks) {
	if k.atRest && s.divisor == 1 {
		marks = interp.Rest
	}
	var points pointReader
	var point Entry
	for points.open(s, i); points.next(&point) && point.sentIn >= k.sentIn; {
		if point.sentIn == k.sentIn && point.At() == k.tick {
			marks = point.Marks & (interp.Rest | interp.Teleport)
		}
	}
	return marks
}
