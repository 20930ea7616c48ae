package predict

import (
	"iter"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// Times are in seconds.
const (
	// A starved entity is guessed for usualReach, unless the stamp has a hold for it. No hold is over longestReach.
	usualReach, longestReach = 0.25, 0.5
	// longestStarving bounds how far a stamp's tick is past its horizon.
	longestStarving = 1.0
)

// glance is the ticks over which a container's velocity is measured.
const glance = 1.0 / 64

// Seen is an entity in a view.
type Seen struct {
	ID   uint64
	Kind string
	// Transform is absolute.
	Transform interp.Transform
	Container uint64
	Local     interp.Pose
}

// View is the world as a client had it at a stamp: its waypoints up to the horizon, drawn at the
// tick with no correction. The client's own pawns are where their states have them.
type View struct {
	Pawns []*Pawn
	// drawnFrom, if set, says for how long the client really guessed each entity. Where that makes
	// a difference, the view adds a hold to its stamp.
	drawnFrom *Tape

	stamp *wire.Stamp
	paths paths
}

// Configure gives the view the stream's rates and snap distance.
func (v *View) Configure(stream *interp.Config) { v.paths.stream = *stream }

// Use gives the view its waypoints. It must be called again once those have changed.
func (v *View) Use(source Source) { v.paths.use(source) }

// Aim puts the view at a stamp, which it keeps.
func (v *View) Aim(stamp *wire.Stamp) {
	v.stamp = stamp
	v.paths.aim(stamp)
}

func (v *View) pawn(id uint64) *Pawn {
	for _, pawn := range v.Pawns {
		if pawn.ID == id {
			return pawn
		}
	}
	return nil
}

// PlaceOf returns where an entity is in its container.
func (v *View) PlaceOf(id uint64) (Place, bool) {
	if pawn := v.pawn(id); pawn != nil {
		var b Body
		b.Read(pawn.State)
		return b.Place(), true
	}
	return v.Received(id)
}

// Received returns where an entity's waypoints have it, even if it is a pawn.
func (v *View) Received(id uint64) (Place, bool) {
	if p := v.drawn(id); p != nil {
		return p.place, true
	}
	return Place{}, false
}

// landing returns where an entity's last teleport ends, if the stamp has yet to reach that.
func (v *View) landing(id uint64) (Place, bool) {
	path := &v.paths.probe
	if !v.paths.source.Read(id, v.stamp.Tick, v.stamp.Tick, v.stamp.Horizon, path) {
		return Place{}, false
	}
	for n := len(path.Points) - 1; n >= 0 && path.Points[n].Tick > v.stamp.Tick; n-- {
		if p := &path.Points[n]; p.Marks&interp.Teleport != 0 {
			return Place{interp.Pose{Position: p.Position, Rotation: p.Rotation}, p.Carrier}, true
		}
	}
	return Place{}, false
}

// drawn returns an entity's path, sampled at the stamp, or nil.
func (v *View) drawn(id uint64) *loadedPath {
	p := v.paths.load(id, v.stamp.Tick)
	if p == nil {
		return nil
	}
	if tick := v.tickOf(p, v.stamp.Tick); tick != p.sampledAt {
		p.place, p.scale = v.paths.sample(p, tick)
		p.sampledAt = tick
	}
	return p
}

// tickOf returns the tick at which to sample a path, which is earlier if it has been guessed as far as it is.
func (v *View) tickOf(p *loadedPath, tick float64) float64 {
	switch {
	case tick <= p.newest || p.rests:
		return tick
	case p.end < math.Inf(1):
		return p.newest
	}
	rate := v.paths.config.TickRate
	for _, hold := range v.stamp.Holds {
		if hold.ID == p.id {
			return min(tick, p.newest+min(hold.Reach, longestReach*rate))
		}
	}
	usual := min(tick, p.newest+usualReach*rate)
	if v.drawnFrom == nil || len(v.stamp.Holds) == wire.MaxHolds || v.stamp.Extrapolation == interp.NoExtrapolation {
		return usual
	}
	reach := wire.RoundStamp(min(v.drawnFrom.reachFrom(p.id, p.newest), longestReach*rate))
	if math.Abs(min(tick, p.newest+reach)-usual) < wire.StampStep {
		return usual
	}
	v.stamp.Holds = append(v.stamp.Holds, wire.Hold{ID: p.id, Reach: reach})
	return v.tickOf(p, tick)
}

// Sample returns an entity, if the client drew it.
func (v *View) Sample(id uint64) (Seen, bool) {
	seen, place := Seen{ID: id}, Place{}
	if pawn := v.pawn(id); pawn != nil {
		place, _ = v.PlaceOf(id)
		seen.Kind, seen.Transform.Scale = pawn.Kind, mgl64.Vec3{1, 1, 1}
	} else if p := v.drawn(id); p != nil {
		place, seen.Kind, seen.Transform.Scale = p.place, p.kind, p.scale
	} else {
		return Seen{}, false
	}
	world, ok := place.Into(0, v)
	seen.Container, seen.Local = place.Container, place.Pose
	seen.Transform.Position, seen.Transform.Rotation = world.Position, world.Rotation
	return seen, ok
}

// All yields the entities of a kind, or with "" of every kind. The pawns come first, and then
// the others in the order of their ids. One is left out.
func (v *View) All(kind string, but uint64) iter.Seq[Seen] {
	return func(yield func(Seen) bool) {
		offer := func(id uint64) bool {
			if id == but {
				return true
			}
			seen, ok := v.Sample(id)
			return !ok || kind != "" && seen.Kind != kind || yield(seen)
		}
		for _, pawn := range v.Pawns {
			if !offer(pawn.ID) {
				return
			}
		}
		for _, id := range v.paths.source.IDs(kind) {
			if v.pawn(id) == nil && !offer(id) {
				return
			}
		}
	}
}

// board moves an entity's body into a container, and keeps its pose and its velocity in the world.
func (v *View) board(b *Body, id, container uint64) bool {
	if container == b.Container {
		return true
	}
	world, ok := b.Place().Into(0, v)
	if !ok || !v.canBoard(id, container) {
		return false
	}
	local, _ := world.Into(container, v)
	carried, turn := v.carry(b.Container, b.Position)
	velocity, spin := turn.Rotate(b.Velocity).Add(carried), turn.Rotate(b.AngularVelocity)
	carried, turn = v.carry(container, local.Position)
	back := turn.Conjugate()
	*b = Body{local.Position, local.Rotation, back.Rotate(velocity.Sub(carried)), back.Rotate(spin), container}
	return true
}

// canBoard refuses a container that cannot be placed, or that would nest too deep or in a cycle.
func (v *View) canBoard(passenger, container uint64) bool {
	for depth := 0; container != 0; depth++ {
		hull, ok := v.PlaceOf(container)
		if !ok || container == passenger || depth == interp.MaxDepth {
			return false
		}
		container = hull.Container
	}
	return true
}

// carry returns the velocity in the world of a spot in a container, and the rotation from that
// container's space into the world's. The container must be one that can be placed.
func (v *View) carry(container uint64, spot mgl64.Vec3) (velocity mgl64.Vec3, turn mgl64.Quat) {
	turn = mgl64.QuatIdent()
	for container != 0 {
		hull, _ := v.PlaceOf(container)
		arm := hull.Rotation.Rotate(spot)
		velocity = hull.Rotation.Rotate(velocity).Add(v.deckVelocity(container, hull, spot))
		spot, turn, container = hull.Position.Add(arm), hull.Rotation.Mul(turn), hull.Container
	}
	return velocity, turn
}

// deckVelocity returns how fast a spot in a container moves, in the space around that.
func (v *View) deckVelocity(id uint64, hull Place, spot mgl64.Vec3) mgl64.Vec3 {
	if pawn := v.pawn(id); pawn != nil {
		var b Body
		b.Read(pawn.State)
		return b.Velocity.Add(b.AngularVelocity.Cross(b.Rotation.Rotate(spot)))
	}
	// Of the last two glances, the slower counts, since the other may hold a teleport.
	var moves [2]mgl64.Vec3
	p, later := v.drawn(id), hull
	for n := range moves {
		earlier, _ := v.paths.sample(p, v.tickOf(p, v.stamp.Tick-float64(n+1)*glance))
		if earlier.Container == hull.Container && later.Container == hull.Container {
			moves[n] = later.Position.Sub(earlier.Position).Add(later.Rotation.Rotate(spot).Sub(earlier.Rotation.Rotate(spot)))
		}
		later = earlier
	}
	if moves[0].LenSqr() > 4*moves[1].LenSqr() {
		moves[0] = moves[1]
	}
	return moves[0].Mul(v.paths.config.TickRate / glance)
}

// SortedIDs lists ids by kind, for a [Source], and keeps each list until it is told of a change.
type SortedIDs struct{ lists []kindList }

type kindList struct {
	kind  string
	ids   []uint64
	valid bool
}

// maxKinds bounds the lists that are kept.
const maxKinds = 64

// Of returns a kind's list. If that is outdated, gather appends its ids in any order.
func (s *SortedIDs) Of(kind string, gather func(ids []uint64, kind string) []uint64) []uint64 {
	place := slices.IndexFunc(s.lists, func(l kindList) bool { return l.kind == kind })
	if place < 0 {
		if len(s.lists) == maxKinds {
			s.lists = nil
		}
		place, s.lists = len(s.lists), append(s.lists, kindList{kind: kind})
	}
	l := &s.lists[place]
	if !l.valid {
		l.ids = gather(l.ids[:0], kind)
		slices.Sort(l.ids)
		l.ids, l.valid = slices.Compact(l.ids), true
	}
	return l.ids
}

// Outdate says that the ids may have changed.
func (s *SortedIDs) Outdate() {
	for n := range s.lists {
		s.lists[n].valid = false
	}
}
