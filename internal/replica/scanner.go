package replica

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/interp"
)

// scanner captures by column. It goes through arche's rows, and lists those that may
// have changed until it has a batch. It quantises the batch at once, and deals with the
// entities that go on moving or go on resting. Any other entity it leaves untouched, to
// be attended by the code that is the definition of what the scanner does.
type scanner struct {
	*locator
	attention *attention
	// underWay holds the slow movers, which may stand between moves and not be at rest.
	underWay *sparse.Set[send.Index]

	walker                   access.Walker
	placed, unplaced, riding ecs.Filter
	origin                   mgl64.Vec3
	seed                     uint64

	table table
	batch send.Batch
	// rows holds the row of each of the batch's entities.
	rows [send.BatchSize]int32
	// For a table with containers, these hold each one's pose in its own space, and its
	// container. inOrder is the rows of locals.
	locals     [send.BatchSize]components.Transform
	containers [send.BatchSize]send.Index
	inOrder    [send.BatchSize]int32
}

// table is the columns of one archetype. One that it lacks is nil.
type table struct {
	entities   []ecs.Entity
	transforms []components.Transform
	containers []components.Container
	velocities []components.Velocity
	// drawn says that the rows have an InterpolationComponent.
	drawn bool
}

func (t *table) aboard(row int) bool {
	return t.containers != nil && !t.containers[row].Entity.IsZero()
}

func newScanner(l *locator, a *attention, underWay *sparse.Set[send.Index]) scanner {
	s := scanner{locator: l, attention: a, underWay: underWay, placed: ecs.All(l.world.TransformID), riding: ecs.All(l.world.ContainerID)}
	unplaced := ecs.All().Without(l.world.TransformID)
	s.unplaced = &unplaced
	for n := range s.inOrder {
		s.inOrder[n] = int32(n)
	}
	return s
}

// findContainers goes through the passengers. It calls found with each replicated
// entity that one has boarded for the first time. That comes before any pose is taken,
// so a container's rotation is fine from that very send, in whatever order the rows are.
func (s *scanner) findContainers(found func(send.Index)) {
	for table := range s.walker.Tables(s.world.Arche, s.riding) {
		var known ecs.Entity // neighbours mostly share a container
		containers := access.Column[components.Container](table, s.world.ContainerID)
		for row := range containers {
			e := containers[row].Entity
			if e.IsZero() || s.directory.byID(table.Entities[row]) == send.None {
				continue
			}
			// Boarding need not change the Transform that a resting entity has signed.
			if signed := &s.attention.signatures[table.Entities[row].ID()]; *signed != unscanned {
				*signed = moving
			}
			if e == known {
				continue
			}
			known = e
			if i := s.directory.Find(e); i != send.None && !s.sender.Entities.Carries(i) {
				found(i)
			}
		}
	}
}

// findUnplaced gives up the entities that have lost their Transform, and so are in no
// column. They have to be stopped, and a passenger still goes along with its container.
func (s *scanner) findUnplaced() {
	signatures := s.attention.signatures
	for table := range s.walker.Tables(s.world.Arche, s.unplaced) {
		for _, e := range table.Entities {
			if int(e.ID()) < len(signatures) && signatures[e.ID()] != unscanned {
				s.attention.attend(s.directory.indexes[e.ID()])
			}
		}
	}
}

func (s *scanner) scan() {
	s.findUnplaced()
	s.origin = s.system.Origin()
	s.seed = seedOf(s.origin)
	for t := range s.walker.Tables(s.world.Arche, s.placed) {
		s.table = table{
			entities:   t.Entities,
			transforms: access.Column[components.Transform](t, s.world.TransformID),
			containers: access.Column[components.Container](t, s.world.ContainerID),
			velocities: access.Column[components.Velocity](t, s.world.VelocityID),
			drawn:      access.Column[components.InterpolationComponent](t, s.world.InterpolatedID) != nil,
		}
		s.containers = [send.BatchSize]send.Index{}
		for next := 0; next < len(t.Entities); {
			next = s.list(next)
			rows := s.rows[:s.batch.Len]
			s.sender.Expect(&s.batch)
			s.places.Expect(s.batch.Entities[:len(rows)])
			s.quantise(rows)
			s.match(rows)
			s.take(rows)
		}
	}
	s.table = table{} // arche may let go of these columns
}

// list starts a batch with the rows from one on that are the scanner's, but for those
// that rest untouched. It returns the first row that it has not looked at.
func (s *scanner) list(row int) (next int) {
	entities, signatures, count := s.table.entities, s.attention.signatures, 0
	for ; row < len(entities) && count < send.BatchSize; row++ {
		if id := entities[row].ID(); int(id) >= len(signatures) || signatures[id] != moving {
			row += untouched(entities[row:], s.table.transforms[row:], signatures, s.seed)
			if row == len(entities) {
				break
			}
		}
		s.rows[count] = int32(row)
		count++
	}
	for n, row := range s.rows[:count] {
		s.batch.Entities[n] = s.directory.indexes[entities[row].ID()]
	}
	s.batch.Len = count
	return row
}

// quantise rounds the pose that is sent of each row: the local one if its container
// is replicated, and otherwise the absolute one.
func (s *scanner) quantise(rows []int32) {
	t := &s.table
	if t.containers == nil {
		s.sender.Precision().QuantiseColumn(t.transforms, rows, s.origin, s.batch.Poses[:])
		return
	}
	for n, row := range rows {
		seat, local := &t.containers[row], &s.locals[n]
		s.containers[n] = s.directory.Find(seat.Entity)
		if s.containers[n] != send.None {
			local.Position, local.Rotation = seat.Local.Position, seat.Local.Rotation
		} else {
			local.Position, local.Rotation = t.transforms[row].Position.Sub(s.origin), t.transforms[row].Rotation
		}
	}
	s.sender.Precision().QuantiseColumn(s.locals[:], s.inOrder[:len(rows)], mgl64.Vec3{}, s.batch.Poses[:])
}

// match skips the entities of the batch that have a new container or scale, and
// gives the others their velocities.
func (s *scanner) match(rows []int32) {
	t, batch, log := &s.table, &s.batch, &s.sender.Log
	var changed uint64
	for n, row := range rows {
		i, scale, container := batch.Entities[n], &t.transforms[row].Scale, s.containers[n]
		bare := container == send.None && log.Bare(i) && !access.Scaled(scale)
		if !bare && (t.drawn || !s.sameExtras(i, container, scale)) {
			changed |= 1 << n
		}
	}
	batch.Skip, batch.Marks = changed, [send.BatchSize]interp.Marks{}
	for n := 0; t.velocities != nil && n < len(rows); n++ {
		v := &t.velocities[rows[n]]
		if e := t.entities[rows[n]]; s.containers[n] == send.None && t.aboard(int(rows[n])) && !s.world.Carrier(e).IsZero() {
			inWorld := s.world.WorldVelocity(e)
			v = &inWorld
		}
		batch.Marks[n] = s.sender.Precision().QuantiseSpeeds(&v.Linear, &v.Angular, &batch.Speeds[n])
	}
}

// take advances the entities that go on moving, and then sees to the others.
func (s *scanner) take(rows []int32) {
	batch, step, forward := &s.batch, s.sender.Precision().Step(), s.forward()
	advanced := s.sender.Advance(batch)
	for n, row := range rows {
		switch i, pose := batch.Entities[n], &batch.Poses[n]; {
		case advanced&(1<<n) == 0 && !s.rests(n):
			s.attention.attend(i)
		case s.containers[n] == send.None:
			s.places.Move(i, float64(pose.Position[0])*step, float64(pose.Position[forward])*step)
		default:
			position := &s.table.transforms[row].Position
			s.places.Move(i, position[0]-s.origin[0], position[forward]-s.origin[forward])
		}
	}
}

// rests reports whether the n'th entity of the batch goes on resting, or waits for its next
// move. It signs one that does, unless that is a passenger, which moves with its container.
func (s *scanner) rests(n int) bool {
	log, i, pose := &s.sender.Log, s.batch.Entities[n], &s.batch.Poses[n]
	stands := log.Rests(i, pose) || s.underWay.Has(i) && log.IsAt(i, pose)
	if s.batch.Skip&(1<<n) != 0 || !stands {
		return false
	}
	row, signed := int(s.rows[n]), moving
	if !s.table.aboard(row) {
		signed = sign(&s.table.transforms[row], s.seed)
	}
	s.attention.signatures[s.table.entities[row].ID()] = signed
	return true
}

// sameExtras reports whether an entity's newest point has its container and its scale.
func (s *scanner) sameExtras(i, container send.Index, scale *mgl64.Vec3) bool {
	log := &s.sender.Log
	id, carrier := log.Container(i)
	return carrier == container && id == s.sender.Entities.ID(container) && log.ScaledAs(i, scale, access.Scaled(scale))
}
