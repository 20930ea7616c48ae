package observe

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// maxWatched bounds how many entities are held against their paths, so
// that checking stays a small part of the load.
const maxWatched = 256

// Config says what to observe.
type Config struct {
	World  *ecs.Arche
	System *systems.InterpolationSystem
	// Truth, if set, returns an entity's path, or nil for one that is not to be watched.
	Truth func(id uint64) *Path
	// Own is the cause of a gap between the observer's own frames.
	Own measure.Cause
	// Blame, if set, says who else was late between two times, or [measure.NoCause].
	Blame func(from, to time.Duration) measure.Cause
	// KnowsServer says that Blame knows when the server was. If not, that is inferred from its ticks.
	KnowsServer bool
}

// Path is where an entity really was. Its positions are absolute.
type Path struct {
	// At returns its pose so many ticks after a render tick as that has waited, if it is known. Where
	// a teleport makes two right, it is the one nearer to drawn.
	At func(tick, waited float64, drawn mgl64.Vec3) (interp.Pose, bool)
	// Relayed is set for an entity that a client moves, and is told each of its waypoints.
	Relayed func(*interp.Waypoint)
	// Sightings, if set, gets the entity's own samples.
	Sightings *measure.Sightings
}

// Frame is one that has been drawn.
type Frame struct {
	// Now is on the clock of every time that the observer is given, and Elapsed is from when it began to count.
	Now, Elapsed time.Duration
	Counts       bool
	Tick         float64
	// Ticking is false until a snapshot has come.
	Ticking bool
	Delay   time.Duration
	Events  []systems.Event
}

// Sight counts entities. Most is the most that an observer has had at once, and Met all that have ever come, but for its own.
type Sight struct{ Most, Met int }

// Observer belongs to the goroutine that steps its world.
type Observer struct {
	Sight

	screen  screen
	truth   func(id uint64) *Path
	picture *measure.Picture
	pulse   pulse
	finder  finder

	watches []*watch
	byID    map[uint64]*watch
	// others counts the entities in sight that are not in own.
	others int
	own    map[ecs.Entity]bool
	// despawns has the tick of each that has come, by id, until it is drawn.
	despawns map[uint64]float64
	// row is working memory.
	row wire.Message
}

// New returns an observer that fills in a picture.
func New(c *Config, picture *measure.Picture) *Observer {
	o := &Observer{
		screen: newScreen(c.World, c.System), truth: c.Truth, picture: picture,
		byID: map[uint64]*watch{}, own: map[ecs.Entity]bool{}, despawns: map[uint64]float64{},
	}
	o.finder = finder{config: *c, picture: picture, pulse: &o.pulse}
	return o
}

// Line takes a message that the client is about to apply.
func (o *Observer) Line(m *wire.Message) {
	if m.Type == wire.TypeDespawn {
		o.despawns[m.ID] = m.Tick
	}
	if w := o.byID[m.ID]; w != nil && m.Type == wire.TypeWaypoint && m.HasPose {
		w.expect(m.Tick, m.Pose.Marks)
	}
}

// Rows is [Observer.Line] for a run of plain updates.
func (o *Observer) Rows(rows *wire.Snapshot) {
	for n, id := range rows.IDs {
		if o.byID[id] != nil {
			rows.Message(n, &o.row)
			o.Line(&o.row)
		}
	}
}

// Snapshot says that the snapshot of a tick has arrived.
func (o *Observer) Snapshot(tick float64, arrived time.Duration) {
	config := o.screen.system.Store().Config()
	tickRate := cmp.Or(config.TickRate, 20)
	o.pulse.snapshot(tick, arrived, tickRate, cmp.Or(config.SendRate, tickRate))
}

// BeforeFrame reads the waypoints that have come, before a frame pops any.
func (o *Observer) BeforeFrame() {
	for _, w := range o.watches {
		w.receive(&o.screen, &o.pulse)
		for s := w.nextInHindsight(&o.screen, &o.pulse); s != nil; s = w.nextInHindsight(&o.screen, &o.pulse) {
			o.score(w, s)
		}
	}
}

// Frame measures a frame.
func (o *Observer) Frame(f *Frame) {
	for _, event := range f.Events {
		o.note(event)
	}
	o.Most = max(o.Most, o.others+len(o.own))
	stall := o.pulse.frame(f)
	if !f.Ticking {
		return
	}
	maps.DeleteFunc(o.despawns, func(_ uint64, tick float64) bool { return tick <= f.Tick })
	o.finder.began = f.Now - f.Elapsed
	var samples, starved, depth, moving uint64
	troubled := stall.length > 0
	for _, w := range o.watches {
		_, w.leaving = o.despawns[w.id]
		s := w.look(&o.screen, f, &o.pulse, stall.own)
		if s == nil || !f.Counts {
			continue
		}
		o.count(w, s)
		samples++
		starved += countIf(s.starved)
		troubled = troubled || s.starved || s.correcting
		if !w.stopping {
			depth += uint64(len(w.ahead))
			moving++
		}
		if s.known {
			o.score(w, s)
		}
	}
	if !f.Counts {
		return
	}
	o.finder.frame(f.Now, troubled, stall)

	p := o.picture
	p.Frames++
	p.InSight += uint64(o.others)
	p.Delay += measure.Milliseconds(f.Delay)
	p.Delays.Add(f.Elapsed, measure.Milliseconds(f.Delay))
	if samples > 0 {
		p.Starved.Add(f.Elapsed, 100*float64(starved)/float64(samples))
	}
	if moving > 0 {
		p.Depth, p.Moving = p.Depth+depth, p.Moving+moving
		p.Shortfalls.Add(f.Elapsed, -float64(depth)/float64(moving))
	}
	if stall.own {
		p.AddGap(measure.Span{From: (stall.from - o.finder.began).Seconds(), To: f.Elapsed.Seconds()})
	}
}

// Finish ends the moment that is under way.
func (o *Observer) Finish() { o.finder.close() }

func (o *Observer) note(event systems.Event) {
	switch event.Type {
	case systems.Spawned:
		o.others++
		o.Met++
		o.watch(event)
	case systems.Granted:
		if !o.own[event.Entity] {
			o.own[event.Entity] = true
			o.others--
			o.Met--
		}
	case systems.Revoked:
		if o.own[event.Entity] {
			delete(o.own, event.Entity)
			o.others++
		}
	case systems.Despawned:
		if !o.own[event.Entity] {
			o.others--
		}
		delete(o.own, event.Entity)
		o.watches = slices.DeleteFunc(o.watches, func(w *watch) bool { return w.entity == event.Entity })
		if w := o.byID[event.ID]; w != nil && w.entity == event.Entity {
			delete(o.byID, event.ID)
		}
	}
}

func (o *Observer) watch(spawn systems.Event) {
	if spawn.ID == 0 || len(o.watches) == maxWatched {
		return
	}
	w := &watch{id: spawn.ID, kind: spawn.Name, entity: spawn.Entity}
	if o.truth != nil {
		w.path = o.truth(spawn.ID)
		if w.path == nil {
			return
		}
	}
	w.begin(&o.screen, &o.pulse)
	o.watches, o.byID[w.id] = append(o.watches, w), w
}

// count takes what is known of a sample as it is drawn.
func (o *Observer) count(w *watch, s *sample) {
	for _, sum := range o.sumsOf(w) {
		if sum != nil {
			sum.Samples++
			sum.Starved += countIf(s.starved)
		}
	}
	o.picture.Crossings += int(countIf(s.crossed))
	o.picture.Teleports += int(countIf(s.teleported))
	o.finder.moved(w, s.step)
}

// score takes a sample whose true place is known.
func (o *Observer) score(w *watch, s *sample) {
	distance, glitch := w.compare(s)
	if !s.counts {
		return
	}
	for _, sum := range o.sumsOf(w) {
		if sum == nil {
			continue
		}
		sum.Compared++
		sum.Squares += distance * distance
		sum.Glitches += countIf(glitch)
		sum.Worst = sum.Worst.Max(measure.Of(distance))
		if s.steady && w.path != nil {
			sum.WorstSteady, sum.WorstAngle = sum.WorstSteady.Max(measure.Of(distance)), sum.WorstAngle.Max(measure.Of(float64(s.angle)))
		}
	}
	o.picture.Errors.Add(s.at-o.finder.began, distance)
	o.finder.missed(w, s, distance)
}

func (o *Observer) sumsOf(w *watch) [2]*measure.Sightings {
	if w.path == nil {
		return [2]*measure.Sightings{&o.picture.Sightings}
	}
	return [2]*measure.Sightings{&o.picture.Sightings, w.path.Sightings}
}

func countIf(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}
