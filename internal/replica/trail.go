package replica

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
)

// This file decides which of an owner's poses clients are sent, and what they are
// told when none comes. Clients guess on from the last two points, so those must
// have the owner's true speed between them.

// Times are in seconds.
const (
	// guessSeconds is how far clients guess past an entity's newest point.
	guessSeconds = 0.25
	// After a hitch, of hitchLeast or more, poses are withheld for up to overtakeSeconds
	// while they are behind that guess.
	hitchLeast, overtakeSeconds = 0.05, 0.5
	// A move that took leapFactor times as long as clients would draw it for, and
	// leapSeconds longer, is a teleport.
	leapFactor, leapSeconds = 3, 0.25

	// An entity is put at rest once its owner has been silent on a working link:
	// soon if that owner marks no rests, and otherwise only when it is no mere hitch.
	unmarkedSeconds, hitchSeconds = 0.5, 3.2
	// A link that does not work is waited for up to stallSeconds.
	stallSeconds = 8
)

// trail is what is known of an owner's poses of one entity, beyond the log.
type trail struct {
	// heardAt is the world's tick at the last pose, and stamp that pose's own.
	heardAt timeline.Tick
	stamp   timeline.OwnerTick
	// last is the last pose that was logged, and velocity how it was reached, per tick.
	last     relayed
	velocity mgl64.Vec3
	// underWay says that the owner has not rested since then.
	underWay bool

	// withholding says that the owner's last pose is not in the log, and that no pose
	// has been since the one that was due at withheldSince.
	withholding   bool
	withheldSince float64
	withheld      relayed
}

// relayed is an owner's pose on the server's timeline.
type relayed struct {
	interp.Waypoint
	container send.Index
	// due is its time on the server's clock.
	due float64
}

func (p *relayed) tick() timeline.Tick { return timeline.Tick(p.Tick) }

func (t *trail) withhold(p *relayed) {
	if !t.withholding {
		t.withholding, t.withheldSince = true, p.due
	}
	t.withheld = *p
}

func (t *trail) logged(p *relayed) {
	t.velocity = mgl64.Vec3{}
	if t.underWay && p.Marks&interp.Teleport == 0 && p.container == t.last.container && p.Tick > t.last.Tick {
		t.velocity = p.Position.Sub(t.last.Position).Mul(1 / (p.Tick - t.last.Tick))
	}
	t.withholding, t.underWay, t.last = false, p.Marks&interp.Rest == 0, *p
}

// covered returns how long it takes to get as far as a pose, going on as the entity last
// did. It is false if the entity has stopped instead, or turned by more than 45°.
func (t *trail) covered(to mgl64.Vec3) (timeline.Ticks, bool) {
	move := to.Sub(t.last.Position)
	along, speedSquared := move.Dot(t.velocity), t.velocity.LenSqr()
	if !t.underWay || along <= 0 || 2*along*along < move.LenSqr()*speedSquared {
		return 0, false
	}
	return timeline.Ticks(along / speedSquared), true
}

// overtaken reports whether a pose would pull the entity back along its own line. Clients
// have drawn up to a tick, and have guessed on for at most reach past the last pose.
func (t *trail) overtaken(p *relayed, drawn timeline.Tick, reach timeline.Ticks) bool {
	covered, onCourse := t.covered(p.Position)
	starved, gap := drawn.Since(t.last.tick()), p.tick().Since(t.last.tick())
	return onCourse && p.container == t.last.container && starved > 0 &&
		covered < 0.9*gap && covered*starved/gap < min(starved, reach)
}

// misdated reports whether a late pose is where the entity would be by now, and not where
// it would have been at the pose's tick. Then the owner hung, and its stamps left that time out.
func (t *trail) misdated(p *relayed, now timeline.Tick) bool {
	covered, onCourse := t.covered(p.Position)
	gap, late := p.tick().Since(t.last.tick()), now.Since(p.tick())
	return onCourse && !t.withholding && gap > 0 && late > gap && covered > gap+late/2 && covered < 2*(gap+late)
}

// misleads reports whether clients are better off without a pose, given that more
// will follow.
func (s *Set) misleads(o *Owner, i send.Index, p *relayed) bool {
	log, t := &s.sender.Log, s.trails.Find(i)
	switch {
	case p.Marks&(interp.Rest|interp.Teleport) != 0:
		return false
	case s.pace.Paused() && log.Moving(i) || log.TooSoon(i, p.tick()):
		return true
	case t.withholding && p.due-t.withheldSince > overtakeSeconds:
		return false
	}
	hitched := p.tick().Since(log.NewestTick(i)) > 1.5*o.interval()+o.ticks(hitchLeast)
	schedule := s.sender.Schedule()
	drawn := schedule.Present(s.Now()).Tick().Plus(-schedule.Interval)
	return hitched && log.Moving(i) && t.overtaken(p, drawn, schedule.Seconds(guessSeconds))
}

// leaps reports whether the way to a pose has had its time taken away, as by a pause
// of the server.
func (s *Set) leaps(o *Owner, i send.Index, p *relayed) bool {
	log, t := &s.sender.Log, s.trails.Find(i)
	drawnFor := max(s.sender.Schedule().Interval, o.interval())
	if log.Moving(i) {
		drawnFor = max(drawnFor, p.tick().Since(log.NewestTick(i)))
	}
	took := o.ticks(p.due - t.last.due)
	return t.underWay && took > leapFactor*drawnFor && took > drawnFor+o.ticks(leapSeconds)
}

// restIfSilent puts an entity at rest at a tick, at its last pose, if its owner has
// gone silent. Clients would otherwise leave it where they have guessed it to be.
func (s *Set) restIfSilent(o *Owner, i send.Index, tick timeline.Tick) {
	log, t := &s.sender.Log, s.trails.Find(i)
	if t == nil || !log.Moving(i) && !t.withholding || !o.silentSince(t.heardAt, s.Now()) {
		return
	}
	if last := &t.withheld; t.withholding && (last.container == send.None || s.Living(last.container)) {
		last.Tick = float64(tick)
		last.Marks |= interp.Rest
		last.Velocity, last.AngularVelocity = mgl64.Vec3{}, mgl64.Vec3{}
		_ = s.take(i, &last.Waypoint, last.container) // it was checked as it came
	} else if log.Moving(i) {
		log.Stop(i, tick)
	}
	t.withholding = false
	t.underWay = t.underWay && o.MarksRests
}

// silentSince reports whether an owner whose last pose came at a tick is taken to send no more.
func (o *Owner) silentSince(heard, now timeline.Tick) bool {
	patience := o.ticks(unmarkedSeconds)
	if o.MarksRests {
		patience = o.ticks(hitchSeconds)
	}
	overdue := 2 * o.interval()
	// A link is ordered, so no pose is held up behind an answer that has come.
	if o.Answered <= heard.Plus(overdue) {
		patience = o.ticks(stallSeconds)
	}
	return now.Since(heard) > max(patience, overdue)
}
