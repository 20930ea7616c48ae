package replica

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/interp"
)

const blockSize = send.BatchSize

// scanner captures by column. It goes through a block of arche's rows at a time:
// it lists those that may have changed, quantises them at once, and deals with the
// entities that go on moving or go on resting. Any other entity it leaves untouched,
// to be attended by the code that is the definition of what the scanner does.
type scanner struct {
	*locator
	attention *attention

	walker         access.Walker
	placed, riding ecs.Filter
	origin         mgl64.Vec3
	seed           uint64

	// rows lists the block's rows that may have changed, and batch has their poses.
	rows  [blockSize]uint8
	batch send.Batch
	// For a table with containers, these hold a row's pose in its own space, and its container.
	locals     [blockSize]components.Transform
	containers [blockSize]send.Index
}

// block is some rows of a table. A column that the table lacks is nil.
type block struct {
	entities   []ecs.Entity
	transforms []components.Transform
	containers []components.Container
	velocities []components.Velocity
	// drawn says that the rows have an InterpolationComponent.
	drawn bool
}

func newScanner(l *locator, a *attention) scanner {
	return scanner{locator: l, attention: a, placed: ecs.All(l.world.TransformID), riding: ecs.All(l.world.ContainerID)}
}

// findContainers calls found with each replicated entity that a replicated one has
// boarded for the first time. That comes before any pose is taken, so a container's
// rotation is fine from that very send, in whatever order the rows are.
func (s *scanner) findContainers(found func(send.Index)) {
	for table := range s.walker.Tables(s.world.Arche, s.riding) {
		var known ecs.Entity // neighbours mostly share a container
		containers := access.Column[components.Container](table, s.world.ContainerID)
		for row := range containers {
			e := containers[row].Entity
			if e == known || s.directory.byID(table.Entities[row]) == send.None {
				continue
			}
			known = e
			if i := s.directory.Find(e); i != send.None && !s.sender.Entities.Carries(i) {
				found(i)
			}
		}
	}
}

func (s *scanner) scan() {
	// A passenger that has lost its Transform is in no column, and yet goes along
	// with its container.
	for i := range s.passengers.All() {
		if s.world.Transform(s.directory.Entity(i)) == nil {
			s.attention.attend(i)
		}
	}
	s.origin = s.system.Origin()
	s.seed = seedOf(s.origin)
	for table := range s.walker.Tables(s.world.Arche, s.placed) {
		transforms := access.Column[components.Transform](table, s.world.TransformID)
		containers := access.Column[components.Container](table, s.world.ContainerID)
		velocities := access.Column[components.Velocity](table, s.world.VelocityID)
		drawn := access.Column[components.InterpolationComponent](table, s.world.InterpolatedID) != nil
		for from := 0; from < len(transforms); from += blockSize {
			until := min(from+blockSize, len(transforms))
			b := block{table.Entities[from:until], transforms[from:until], slice(containers, from, until), slice(velocities, from, until), drawn}
			if rows := s.list(&b); len(rows) > 0 {
				s.sender.Expect(&s.batch)
				s.quantise(&b, rows)
				s.match(&b, rows)
				s.take(&b, rows)
			}
		}
	}
}

func slice[T any](column []T, from, until int) []T {
	if column == nil {
		return nil
	}
	return column[from:until]
}

// list returns the rows that are the scanner's, but for those that rest untouched.
func (s *scanner) list(b *block) []uint8 {
	signatures, indexes, transforms, count := s.attention.signatures, s.directory.indexes, b.transforms[:len(b.entities)], 0
	for row, e := range b.entities {
		if int(e.ID()) >= len(signatures) {
			continue
		}
		was := signatures[e.ID()]
		if was == moving || was != unscanned && (was != sign(&transforms[row], s.seed) || b.aboard(row)) {
			s.rows[count%blockSize], s.batch.Entities[count%blockSize] = uint8(row), indexes[e.ID()]
			count++
		}
	}
	s.batch.Len = count
	return s.rows[:count]
}

func (b *block) aboard(row int) bool {
	return b.containers != nil && !b.containers[row].Entity.IsZero()
}

// quantise rounds the pose that is sent of each row: the local one if its container
// is replicated, and otherwise the absolute one.
func (s *scanner) quantise(b *block, rows []uint8) {
	if b.containers == nil {
		s.sender.Precision().QuantiseColumn(b.transforms, rows, s.origin, s.batch.Poses[:])
		return
	}
	for _, row := range rows {
		seat, local := &b.containers[row], &s.locals[row]
		s.containers[row] = s.directory.Find(seat.Entity)
		if s.containers[row] != send.None {
			local.Position, local.Rotation = seat.Local.Position, seat.Local.Rotation
		} else {
			local.Position, local.Rotation = b.transforms[row].Position.Sub(s.origin), b.transforms[row].Rotation
		}
	}
	s.sender.Precision().QuantiseColumn(s.locals[:], rows, mgl64.Vec3{}, s.batch.Poses[:])
}

// match skips the entities of the batch that have a new container or scale, and
// gives the others their velocities.
func (s *scanner) match(b *block, rows []uint8) {
	batch, log := &s.batch, &s.sender.Log
	var changed uint64
	for n, row := range rows {
		i, scale, container := batch.Entities[n%blockSize], &b.transforms[row].Scale, s.containerOf(b, row)
		bare := container == send.None && log.Bare(i) && !access.Scaled(scale)
		if !bare && (b.drawn || !s.sameExtras(i, container, scale)) {
			changed |= 1 << (n % blockSize)
		}
	}
	batch.Skip, batch.Marks = changed, [blockSize]interp.Marks{}
	for n := 0; b.velocities != nil && n < len(rows); n++ {
		v := &b.velocities[rows[n]]
		batch.Marks[n] = s.sender.Precision().QuantiseSpeeds(&v.Linear, &v.Angular, &batch.Speeds[n])
	}
}

func (s *scanner) containerOf(b *block, row uint8) send.Index {
	if b.containers == nil {
		return send.None
	}
	return s.containers[row%blockSize]
}

// take advances the entities that go on moving, and then sees to the others.
func (s *scanner) take(b *block, rows []uint8) {
	batch, step, forward := &s.batch, s.sender.Precision().Step(), s.forward()
	advanced := s.sender.Advance(batch)
	for n, row := range rows {
		i, pose := batch.Entities[n%blockSize], &batch.Poses[n%blockSize]
		if advanced&(1<<(n%blockSize)) == 0 && !s.rests(b, row, n) {
			s.attention.attend(i)
		} else if s.containerOf(b, row) == send.None {
			s.places.Move(i, float64(pose.Position[0])*step, float64(pose.Position[forward])*step)
		} else {
			t := &b.transforms[row]
			s.places.Move(i, t.Position[0]-s.origin[0], t.Position[forward]-s.origin[forward])
		}
	}
}

// rests reports whether the n'th entity of the batch goes on resting. It signs one
// that does, unless that is a passenger, which moves with its container.
func (s *scanner) rests(b *block, row uint8, n int) bool {
	if s.batch.Skip&(1<<n) != 0 || !s.sender.Log.Rests(s.batch.Entities[n], &s.batch.Poses[n]) {
		return false
	}
	signed := moving
	if !b.aboard(int(row)) {
		signed = sign(&b.transforms[row], s.seed)
	}
	s.attention.signatures[b.entities[row].ID()] = signed
	return true
}

// sameExtras reports whether an entity's newest point has its container and its scale.
func (s *scanner) sameExtras(i, container send.Index, scale *mgl64.Vec3) bool {
	log := &s.sender.Log
	id, carrier := log.Container(i)
	return carrier == container && id == s.sender.Entities.ID(container) && log.ScaledAs(i, scale, access.Scaled(scale))
}
