package replica

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/wire"
)

// blockSize is few enough rows that their poses are still in the nearest cache
// when they are compared.
const blockSize = 64

// scanner captures by column. It quantises a block of arche's rows at once, and
// deals with the entities that go on moving or go on resting. It leaves any other
// entity untouched and adds it to those attended, whose code is the definition of
// what the scanner does.
type scanner struct {
	*locator
	attended *sparse.Set[send.Index]

	walker         access.Walker
	placed, riding ecs.Filter
	poses          [blockSize]wire.Pose
	// For a table with containers, each row's pose in its own space and its container.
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

func newScanner(l *locator, attended *sparse.Set[send.Index]) scanner {
	return scanner{locator: l, attended: attended, placed: ecs.All(l.world.TransformID), riding: ecs.All(l.world.ContainerID)}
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
	for table := range s.walker.Tables(s.world.Arche, s.placed) {
		transforms := access.Column[components.Transform](table, s.world.TransformID)
		containers := access.Column[components.Container](table, s.world.ContainerID)
		velocities := access.Column[components.Velocity](table, s.world.VelocityID)
		drawn := access.Column[components.InterpolationComponent](table, s.world.InterpolatedID) != nil
		for from := 0; from < len(transforms); from += blockSize {
			until := min(from+blockSize, len(transforms))
			b := block{table.Entities[from:until], transforms[from:until], rows(containers, from, until), rows(velocities, from, until), drawn}
			if s.worthScanning(&b) {
				s.scanBlock(&b)
			}
		}
	}
}

func rows[T any](column []T, from, until int) []T {
	if column == nil {
		return nil
	}
	return column[from:until]
}

// worthScanning is false for a block of scenery, or of entities that are all attended.
func (s *scanner) worthScanning(b *block) bool {
	for _, e := range b.entities {
		if i := s.directory.byID(e); i != send.None && !s.attended.Has(i) {
			return true
		}
	}
	return false
}

func (s *scanner) scanBlock(b *block) {
	precision, origin := s.sender.Precision(), s.system.Origin()
	if b.containers == nil {
		precision.QuantiseColumn(b.transforms, origin, s.poses[:])
	} else {
		s.gatherLocals(b, origin)
		precision.QuantiseColumn(s.locals[:len(b.entities)], mgl64.Vec3{}, s.poses[:])
	}
	log, step, forward := &s.sender.Log, precision.Step(), s.forward()
	for row, e := range b.entities {
		i := s.directory.byID(e)
		if i == send.None || s.attended.Has(i) {
			continue
		}
		t, pose, container := &b.transforms[row], &s.poses[row], send.None
		if b.containers != nil {
			container = s.containers[row]
		}
		bare := container == send.None && log.Bare(i) && !access.Scaled(&t.Scale)
		if !bare && (b.drawn || !s.sameExtras(i, container, &t.Scale)) {
			s.attended.Add(i)
			continue
		}
		rests := log.Rests(i, pose)
		if !rests && (b.velocities != nil && b.velocities[row] != components.Velocity{} || !log.Advance(i, pose)) {
			s.attended.Add(i)
			continue
		}
		if container != send.None {
			s.places.Move(i, t.Position[0]-origin[0], t.Position[forward]-origin[forward])
		} else if !rests {
			s.places.Move(i, float64(pose.Position[0])*step, float64(pose.Position[forward])*step)
		}
	}
}

// gatherLocals gives each row the pose that is sent of it: the local one if its
// container is replicated, and otherwise the absolute one.
func (s *scanner) gatherLocals(b *block, origin mgl64.Vec3) {
	for row := range b.containers {
		seat, local := &b.containers[row], &s.locals[row]
		s.containers[row] = s.directory.Find(seat.Entity)
		if s.containers[row] != send.None {
			local.Position, local.Rotation = seat.Local.Position, seat.Local.Rotation
		} else {
			local.Position, local.Rotation = b.transforms[row].Position.Sub(origin), b.transforms[row].Rotation
		}
	}
}

// sameExtras reports whether an entity's newest point has its container and its scale.
func (s *scanner) sameExtras(i, container send.Index, scale *mgl64.Vec3) bool {
	narrowed := [3]float32{float32(scale[0]), float32(scale[1]), float32(scale[2])}
	return s.sender.Container(i) == container && s.sender.Aboard(i) == (container != send.None) &&
		s.sender.Log.ScaledAs(i, narrowed, access.Scaled(scale))
}
