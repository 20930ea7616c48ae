package interp

import (
	"fmt"

	"github.com/go-gl/mathgl/mgl64"
)

// Batch is many entities' waypoints for one tick, in columns. It is fastest
// when the IDs ascend. Every column after Poses is optional: nil, or as long
// as IDs.
type Batch struct {
	Tick              float64
	IDs               []ID
	Poses             []Pose
	Containers        []ID
	Scales            []mgl64.Vec3
	Velocities        []mgl64.Vec3
	AngularVelocities []mgl64.Vec3
	Marks             []Marks
	// Absolute gives every row the mark [Absolute].
	Absolute bool
}

// Rows returns the part of the batch from row i up to row j. The batch's
// columns must have matching lengths.
func (b *Batch) Rows(i, j int) Batch {
	return Batch{
		Tick: b.Tick, Absolute: b.Absolute, IDs: b.IDs[i:j], Poses: b.Poses[i:j],
		Containers: rows(b.Containers, i, j), Scales: rows(b.Scales, i, j), Marks: rows(b.Marks, i, j),
		Velocities: rows(b.Velocities, i, j), AngularVelocities: rows(b.AngularVelocities, i, j),
	}
}

func rows[T any](column []T, i, j int) []T {
	if len(column) == 0 {
		return nil
	}
	return column[i:j]
}

// Validate returns an error if the tick is out of range or a column has the
// wrong length. The rows are checked as they are pushed.
func (b *Batch) Validate() error {
	names := [...]string{"Poses", "Containers", "Scales", "Velocities", "AngularVelocities", "Marks"}
	lengths := [...]int{len(b.Poses), len(b.Containers), len(b.Scales), len(b.Velocities), len(b.AngularVelocities), len(b.Marks)}
	for i, n := range lengths {
		if n != len(b.IDs) && (n != 0 || i == 0) {
			return fmt.Errorf("batch has %d IDs and %d %s: the lengths must match", len(b.IDs), n, names[i])
		}
	}
	return checkTick(b.Tick)
}

// PushBatch adds a waypoint for each row, as [Store.Push] would. A bad row is
// skipped and the others still go in; the error is that of the first.
func (s *Store) PushBatch(b *Batch) error {
	if err := b.Validate(); err != nil {
		s.stats.Invalid += uint64(len(b.IDs))
		return err
	}
	// The kernel takes a row's container for granted if it is the last one's, so none must have ended since.
	trusted := len(b.Containers) == 0 || len(s.cleared) == 0
	plain := trusted && len(b.Scales)+len(b.Velocities)+len(b.AngularVelocities) == 0
	if plain && s.pool.worthSharing(len(b.IDs)-2*s.cohorts.members) && ascending(b.IDs) {
		return s.pushShared(b)
	}
	var first error
	var w Waypoint
	to, job := &s.pool.workers[0].appender, s.newAppendJob(b)
	for i, plainUntil := 0, 0; i < len(b.IDs); i++ {
		if plainUntil <= i && trusted {
			plainUntil = b.plainUntil(i)
		}
		for start := -1; start < i && i < plainUntil; {
			start = i
			i = s.fillRows(&job, i, plainUntil)
			if i == plainUntil || s.cohorts.seatOf(b.IDs[i]).isMember() {
				break
			}
			i = s.appendRows(to, &job, i, plainUntil)
		}
		if i == len(b.IDs) {
			break
		}
		if err := s.pushRow(b, i, &w); first == nil {
			first = err
		}
	}
	return first
}

// plainUntil returns the first row, from a given one on, with a scale or a velocity, or else the batch's length.
func (b *Batch) plainUntil(from int) int {
	end := len(b.IDs)
	if len(b.Scales)+len(b.Velocities)+len(b.AngularVelocities) == 0 {
		return end
	}
	for i := from; i < end; i++ {
		for _, column := range [...][]mgl64.Vec3{b.Velocities, b.AngularVelocities, b.Scales} {
			if len(column) > 0 && column[i] != (mgl64.Vec3{}) {
				return i
			}
		}
	}
	return end
}

// pushRow pushes one row. w is working memory, and must be zero in the fields for
// which the batch has no column.
func (s *Store) pushRow(b *Batch, i int, w *Waypoint) error {
	w.Tick = b.Tick
	w.Position = b.Poses[i].Position
	w.Rotation = b.Poses[i].Rotation
	w.Marks = 0
	if len(b.Containers) > 0 {
		w.Container = b.Containers[i]
	}
	if len(b.Scales) > 0 {
		w.Scale = b.Scales[i]
	}
	if len(b.Velocities) > 0 {
		w.Velocity = b.Velocities[i]
	}
	if len(b.AngularVelocities) > 0 {
		w.AngularVelocity = b.AngularVelocities[i]
	}
	if len(b.Marks) > 0 {
		w.Marks = b.Marks[i]
	}
	if b.Absolute {
		w.Marks |= Absolute
	}
	return s.Push(b.IDs[i], w)
}

func (s *Store) newAppendJob(b *Batch) appendJob {
	job := appendJob{ids: b.IDs, poses: b.Poses, containers: b.Containers, marks: b.Marks, tick: b.Tick, cohorts: &s.cohorts}
	job.learns = s.rules.learnsStrides()
	if job.learns {
		s.fitStrides()
	}
	if !b.Absolute {
		job.origin = s.origin
	}
	return job
}

// fillRows has the kernel put rows into their cohorts from row i on, and returns the first row that it did not.
func (s *Store) fillRows(job *appendJob, i, end int) int {
	if s.cohorts.members == 0 {
		return i
	}
	job.row, job.end = i, end
	return s.fillKernel(job)
}

// appendRows has the kernel append rows from row i on, and returns the first row
// that was not appended. The kernel stops at end, at a row that needs Push, or
// when the appender's page is full.
func (s *Store) appendRows(to *appender, job *appendJob, i, end int) int {
	if to.room() == 0 {
		return i
	}
	job.tracks, job.pages = s.tracks, s.log.pages
	if job.learns {
		// A track that is newer than the strides is left to Push.
		job.tracks, job.strides = s.tracks[:len(s.strides)], s.strides
	}
	job.row = i
	job.end = min(end, i+int(to.room()))
	job.first = to.page + ref(to.used)
	stop := s.appendKernel(job)
	to.used += int32(stop - i)
	return stop
}

// ascending proves that no two rows share a track.
func ascending(ids []ID) bool {
	for i := 1; i < len(ids); i++ {
		if ids[i].Index <= ids[i-1].Index {
			return false
		}
	}
	return true
}
