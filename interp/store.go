package interp

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"
)

// Store holds the waypoints and variables of many entities and turns them into
// poses. One goroutine uses it at a time, except that the methods that change
// nothing, such as [Store.Sample], may run beside each other.
type Store struct {
	config Config
	rules  rules
	origin vec

	log log
	// Most records go to a worker's appender. historyAppender takes containers'
	// records, which live for a second, and coldAppender takes those that the sweep
	// moves, which live longer still.
	historyAppender, coldAppender appender

	cohorts  cohorts
	gatherer gatherer
	// trail is working memory for the waypoints of an entity that joins or leaves a cohort.
	trail []point

	tracks      []track
	bends       []bend
	segments    table[segment]
	corrections table[correction]
	// scales holds the scale from before each entity's oldest record.
	scales      table[vec]
	reachLimits table[reachLimit]
	// strides is by index, and kinks holds each entity's largest recent kink.
	strides    []stride
	kinks      table[kink]
	constraint constraint

	frames table[frame]
	// containers lists the containers' indexes, overdue those with history to trim,
	// and leaning those whose segments were planned on other containers' poses.
	containers, overdue, leaning []uint32
	// cleared holds the last pose of the containers cleared since the last
	// update.
	cleared map[ID]rigid
	// despawnQueue holds the containers that the next update is to clear, each at
	// a tick of its own.
	despawnQueue
	passengers passengerIndex
	faults     faults

	variables []*Variable

	// tick is the render tick of this update, and last that of the one before.
	tick, last float64
	settling   settlingOrder
	// fade is what a correction is multiplied by between the two, and quickFade what a
	// quick one is.
	fade, quickFade float64
	fadingLines     fadingLines

	drawn   drawnRows
	pool    pool
	sweeper sweeper
	stats   Stats
}

// rules is the config in the units that sampling uses.
type rules struct {
	// These are in ticks.
	interval, maxExtrapolation, abruptReach, kinkMemory, correction, history float64
	// perTick turns a velocity per second into one per tick.
	perTick float64
	// snapSquared is infinite when snapping is off.
	snapSquared float64
	// unchanging is the bits of space that must be the same along a line.
	unchanging space
	// learns says that the reach is left to each entity's habit, and quickens that
	// the pace of corrections is.
	learns, quickens bool
	// These are for the smooth curve, estimated velocities and a snap distance.
	smooth, estimates, snaps bool
	// vector chooses the assembly kernel.
	vector bool
}

// learnsStrides says whether each plain waypoint adds to its entity's habit.
func (r *rules) learnsStrides() bool { return r.learns && r.estimates }

// NewStore returns an empty store. A nil config gives the defaults.
func NewStore(config *Config) (*Store, error) {
	s := &Store{gatherer: gatherer{gatherRules: defaultGatherRules}}
	s.Reset()
	if err := s.Configure(config); err != nil {
		return nil, err
	}
	return s, nil
}

// Configure changes the settings and keeps the waypoints. After an error the
// old settings stand.
func (s *Store) Configure(config *Config) error {
	if err := config.Validate(); err != nil {
		return err
	}
	c := config.withDefaults()
	learns := config == nil || config.MaxExtrapolation == 0
	quickens := config == nil || config.Correction == 0
	if c == s.config && learns == s.rules.learns && quickens == s.rules.quickens {
		return nil
	}
	s.disband()
	s.config = c
	s.rules = rules{
		interval:         c.TickRate / c.SendRate,
		maxExtrapolation: c.ticks(c.MaxExtrapolation),
		correction:       c.ticks(c.Correction),
		history:          c.TickRate,
		abruptReach:      c.ticks(abruptReach),
		kinkMemory:       c.ticks(kinkMemory),
		learns:           learns,
		quickens:         quickens,
		perTick:          1 / c.TickRate,
		snapSquared:      math.Inf(1),
		unchanging:       ^space(0),
		smooth:           c.Curve == Smooth,
		estimates:        c.Extrapolation == Estimated,
		snaps:            c.SnapDistance > 0,
		vector:           hasAVX2 && !c.PureGo,
	}
	s.bends = nil
	if c.Curve == Linear {
		s.rules.unchanging &^= spaceOf(ID{}, HasVelocity|WorldVelocity)
	}
	if c.SnapDistance > 0 {
		s.rules.snapSquared = c.SnapDistance * c.SnapDistance
	}
	s.pool.resize(s, c.Goroutines)
	for i := range s.tracks {
		s.tracks[i].invalidate()
	}
	return nil
}

// Config returns the settings, with the defaults filled in. To pass them back to
// [Store.Configure] and keep what is learned, zero MaxExtrapolation and Correction.
func (s *Store) Config() Config { return s.config }

// Reset forgets every entity and the render tick, as for a new timeline. It
// keeps the settings, the origin, the declared variables, the constraint and the
// statistics.
func (s *Store) Reset() {
	*s = Store{
		config: s.config, rules: s.rules, origin: s.origin, variables: s.variables, stats: s.stats,
		constraint: constraint{apply: s.constraint.apply}, tick: math.Inf(-1), last: math.Inf(-1),
		settling: settlingOrder{next: math.Inf(1)}, gatherer: gatherer{gatherRules: s.gatherer.gatherRules},
	}
	s.pool.resize(s, s.config.Goroutines)
	for _, v := range s.variables {
		v.series = table[series]{}
	}
}

// Has says whether the entity has any waypoints.
func (s *Store) Has(id ID) bool {
	t := s.find(id)
	return t != nil && (t.head != 0 || t.mode == modeCohort)
}

// Newest returns the entity's newest waypoint in the space that it came in. Its
// marks say which fields were reported; Scale is the one in force either way.
func (s *Store) Newest(id ID) (Waypoint, bool) {
	if c, lane := s.cohortOf(id); c != nil {
		return s.newestOfMember(c, lane), true
	}
	t := s.withWaypoints(id)
	if t == nil {
		return Waypoint{}, false
	}
	return s.waypoint(t, t.newest), true
}

// NewestWorld returns the newest waypoint's pose in the world, under its
// containers' poses at that waypoint's tick.
func (s *Store) NewestWorld(id ID) (Pose, bool) {
	newest, ok := s.Newest(id)
	if !ok {
		return Pose{}, false
	}
	sample := s.Sample(id, newest.Tick)
	return sample.Transform.Pose(), sample.State != Hidden
}

// bareWaypoint returns what a record holds by itself, which is no scale and no velocities.
func (s *Store) bareWaypoint(rec *record) Waypoint {
	w := Waypoint{Tick: rec.tick, Container: rec.container(), Marks: rec.marks() & storedMarks}
	position := rec.position
	if w.Container == (ID{}) {
		position = position.add(s.origin)
	}
	position.store(&w.Position)
	rec.quat().store(&w.Rotation)
	return w
}

func (s *Store) waypoint(t *track, r ref) Waypoint {
	rec := s.log.at(r)
	w := s.bareWaypoint(rec)
	s.scaleOf(s.indexOf(t), t, r).store(&w.Scale)
	if rec.has(motionMarks) {
		m := s.log.motion(r)
		w.Velocity, w.AngularVelocity = m.linear.array(), m.angular.array()
	}
	return w
}

// Clear forgets all of an entity's past: its waypoints, its variables and any
// correction. Its passengers stay at their last world poses, unless it has
// waypoints again by the next update.
func (s *Store) Clear(id ID) {
	t := s.find(id)
	if t == nil {
		return
	}
	if t.is(carries) {
		s.noteLastPose(id, t)
	}
	if t.mode == modeCohort {
		s.cohorts.remove(&s.log, id.Index)
	}
	s.releaseRecords(t)
	for _, v := range s.variables {
		v.clear(id.Index)
	}
	s.faults.forget(id)
	s.gatherer.standings.forget(id.Index)
	// A cleared container keeps its flag, because passengers may still name it.
	*t = track{generation: id.Generation, flags: t.flags & carries}
	if t.is(carries) {
		t.flags |= known
	}
}

// Pause stops or resumes drawing an entity. A paused entity still takes
// waypoints and costs almost nothing, and resumes with no glide. A paused
// container still carries its passengers.
func (s *Store) Pause(id ID, paused bool) {
	if !id.valid() || s.ended(id) {
		return
	}
	switch t := s.claim(id); {
	case paused:
		s.leaveCohort(t)
		t.mode = modePaused
	case t.mode == modePaused:
		t.mode = modeEmpty
		t.forgetShown()
	}
}

// Shift adds delta to every world position, in a time that does not depend on
// how many waypoints there are. An update does not write a resting entity
// again, so pass every column of transforms too: they are shifted in one pass.
func (s *Store) Shift(delta mgl64.Vec3, transforms ...[]Transform) error {
	d := vecOf(&delta)
	if !d.bounded() || !s.origin.add(d).bounded() {
		return outOfRange("shift", delta)
	}
	s.origin = s.origin.add(d)
	for _, column := range transforms {
		for i := range column {
			p := &column[i].Position
			vecOf(p).add(d).store(p)
		}
	}
	return nil
}

// Origin returns the sum of all shifts. A position minus it is absolute.
func (s *Store) Origin() mgl64.Vec3 { return s.origin.array() }
