package predict

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// PointsBefore is how many points up to a tick shape the path from there on.
const PointsBefore = 3

// crossingSeconds is how far back a crossing's containers are read.
const crossingSeconds = 1.0

// Point is a waypoint as a client decoded it.
type Point struct {
	interp.Waypoint
	// Carrier is the network id of its container.
	Carrier uint64
}

// Path is what a client had of one life of an entity.
type Path struct {
	Kind string
	// Points are in the order of their ticks.
	Points []Point
	// End is the tick of its despawn, or +Inf if the client knew of none.
	End float64
}

// Source has the waypoints that one client was sent.
type Source interface {
	// Read fills in the life that an id means at a tick, with the points in the snapshots up to a horizon:
	// the last [PointsBefore] at or before from, and all after that. It is false if there is no such life.
	Read(id uint64, tick, from, horizon float64, path *Path) bool
	// IDs lists in rising order all that may be of a kind, or with "" of any.
	IDs(kind string) []uint64
}

// paths samples a source's paths, with the very code that a client draws with.
type paths struct {
	source Source
	// stream holds the settings that a stamp does not, and config those of the store.
	stream, config interp.Config
	store          *interp.Store
	horizon        float64

	// loaded are the paths in the store, which stay there until the horizon changes.
	loaded []loadedPath
	byID   map[uint64]int
	// nested lists the paths that a crossing needs, which have their containers in the store.
	nested []uint64
	// path and probe are working memory.
	path, probe Path
}

type loadedPath struct {
	id      uint64
	kind    string
	storeID interp.ID
	// The points are enough from one tick on, and the life lasts from first up to end.
	from, first, newest, end float64
	rests                    bool
	// container is that of all its points, unless crosses is set. The store has them as if in the world.
	container uint64
	crosses   bool

	sampledAt float64
	place     Place
	scale     mgl64.Vec3
}

// The store's ids alternate between loaded and nested paths. The first never has any points.
var unknownID = interp.ID{Index: 1}

func nestedID(place int) interp.ID { return interp.ID{Index: 3 + 2*uint32(place)} }

func (p *paths) tickRate() float64 { return cmp.Or(p.stream.TickRate, 20) }

func (p *paths) use(source Source) {
	if p.store == nil {
		p.store, _ = interp.NewStore(nil) // the defaults are valid
		p.byID = map[uint64]int{}
	}
	p.forget()
	p.source = source
}

func (p *paths) aim(stamp *wire.Stamp) {
	config := interp.Config{
		TickRate: p.tickRate(), SendRate: p.stream.SendRate, SnapDistance: p.stream.SnapDistance,
		Curve: stamp.Curve, Extrapolation: stamp.Extrapolation, MaxExtrapolation: time.Duration(longestStarving * float64(time.Second)),
	}
	if stamp.Horizon != p.horizon || config != p.config {
		p.forget()
	}
	if config != p.config {
		_ = p.store.Configure(&config) // the stream's settings have been checked, and so has the stamp
	}
	p.horizon, p.config = stamp.Horizon, config
}

func (p *paths) forget() {
	for n := range p.loaded {
		p.store.Clear(p.loaded[n].storeID)
		delete(p.byID, p.loaded[n].id)
	}
	p.loaded = p.loaded[:0]
}

// load returns the path that an id has at a tick, or nil. It is valid until another id is loaded.
func (p *paths) load(id uint64, tick float64) *loadedPath {
	place, known := p.byID[id]
	if !known {
		place = len(p.loaded)
		p.byID[id], p.loaded = place, append(p.loaded, loadedPath{})
	}
	l, from := &p.loaded[place], tick-2*glance
	if !known || from < l.from || tick >= l.end {
		*l = loadedPath{id: id, storeID: interp.ID{Index: 2 + 2*uint32(place)}, from: from, first: math.Inf(1), end: math.Inf(1), sampledAt: math.NaN()}
		if known {
			p.store.Clear(l.storeID)
		}
		if p.source.Read(id, tick, from, p.horizon, &p.path) && len(p.path.Points) > 0 {
			p.fill(l)
		}
	}
	if tick < l.first || tick >= l.end {
		return nil
	}
	return l
}

func (p *paths) fill(l *loadedPath) {
	points := p.path.Points
	newest := &points[len(points)-1]
	l.kind, l.first, l.newest, l.end = p.path.Kind, points[0].Tick, newest.Tick, p.path.End
	l.rests, l.container = newest.Marks&interp.Rest != 0, newest.Carrier
	for n := range points {
		l.crosses = l.crosses || points[n].Carrier != l.container || l.container != 0 && points[n].Marks&interp.WorldVelocity != 0
	}
	for n := 0; n < len(points) && !l.crosses; n++ {
		_ = p.store.Push(l.storeID, &points[n].Waypoint) // a decoder has checked it
	}
}

// sample returns a path's place and scale at a tick.
func (p *paths) sample(l *loadedPath, tick float64) (Place, mgl64.Vec3) {
	if !l.crosses {
		s := p.store.Sample(l.storeID, tick)
		return Place{s.Local, l.container}, s.Transform.Scale
	}
	// A crossing depends on the containers' paths too. It is rare, so nothing of it is kept.
	p.nested = append(p.nested[:0], l.id)
	tick, from := max(tick, l.first), tick
	for n := 0; n < len(p.nested); n++ {
		p.source.Read(p.nested[n], tick, from, p.horizon, &p.path)
		from = tick - crossingSeconds*p.config.TickRate
		for k := range p.path.Points {
			point := &p.path.Points[k]
			point.Container = p.nest(point.Carrier, tick)
			_ = p.store.Push(nestedID(n), &point.Waypoint)
		}
	}
	s := p.store.Sample(nestedID(0), tick)
	place := Place{Pose: s.Local}
	if s.Container != (interp.ID{}) {
		place.Container = math.MaxUint64 // no entity has this id
	}
	for n, id := range p.nested {
		if s.Container == nestedID(n) {
			place.Container = id
		}
		p.store.Clear(nestedID(n))
	}
	return place, s.Transform.Scale
}

// nest returns a container's id in the store, and lists it to be loaded.
func (p *paths) nest(container uint64, tick float64) interp.ID {
	if container == 0 {
		return interp.ID{}
	}
	if n := slices.Index(p.nested, container); n >= 0 {
		return nestedID(n)
	}
	if len(p.nested) == 4*interp.MaxDepth || !p.source.Read(container, tick, tick, p.horizon, &p.probe) || len(p.probe.Points) == 0 {
		return unknownID
	}
	p.nested = append(p.nested, container)
	return nestedID(len(p.nested) - 1)
}
