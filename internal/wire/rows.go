package wire

import (
	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// rowsAtOnce is few enough that the rows are still in the cache when they are
// stored.
const rowsAtOnce = 128

// rowFlags are those that an update may have and still be a row.
const rowFlags = flagTick | flagForm | flagVars | flagRest | flagVelocity | flagAngularVelocity | flagWorldVelocity

// rows gathers updates in columns.
type rows struct {
	count      int
	ids        [rowsAtOnce]uint64
	poses      [rowsAtOnce]interp.Pose
	ticks      [rowsAtOnce]float64
	containers [rowsAtOnce]uint64
	values     []VarUpdate
	// motions is made when first needed, and is zero but for the rows that have marks.
	motions *motionColumns
	// anyOwnTick is not zero if some row's tick differs from the message's, and
	// anyContainer is not zero if some row has a container. anyMarks is the marks of them all.
	anyOwnTick   int64
	anyContainer uint64
	anyMarks     interp.Marks
	snapshot     Snapshot
}

type motionColumns struct {
	marks           [rowsAtOnce]interp.Marks
	linear, angular [rowsAtOnce]mgl64.Vec3
}

func (r *rows) empty() {
	if r.anyMarks != 0 {
		*r.motions = motionColumns{}
	}
	r.count, r.values, r.anyOwnTick, r.anyContainer, r.anyMarks = 0, r.values[:0], 0, 0, 0
}

// addRow adds a slot's last pose.
func (d *Decoder) addRow(s *slot) {
	r := d.rows
	i := uint(r.count) % rowsAtOnce
	r.count++
	r.ids[i] = s.id
	r.ticks[i] = float64(s.tick) * TickStep
	r.containers[i] = s.container
	r.anyOwnTick |= s.tick ^ d.tick
	r.anyContainer |= s.container
	d.precision.restorePose(&s.parts, s.form, &r.poses[i])
}

// addValue adds a variable of a slot's last waypoint.
func (d *Decoder) addValue(s *slot, index int, value interp.Value, marks interp.Marks) {
	r := d.rows
	r.values = append(r.values, VarUpdate{})
	u := &r.values[len(r.values)-1]
	u.ID, u.Tick, u.Name, u.Value, u.Marks = s.id, float64(s.tick)*TickStep, d.vars[index].Name, value, marks
}

// addItem adds the waypoint that has just been read into a slot.
func (d *Decoder) addItem(s *slot, it *Item) {
	r, i := d.rows, uint(d.rows.count)%rowsAtOnce
	d.addRow(s)
	for _, setting := range it.Vars {
		d.addValue(s, setting.Index, setting.Value, it.Marks&interp.Rest)
	}
	d.r.scratch = d.r.scratch[:0]
	if it.Marks == 0 {
		return
	}
	if r.motions == nil {
		r.motions = &motionColumns{}
	}
	r.anyMarks |= it.Marks
	r.motions.marks[i] = it.Marks
	r.motions.linear[i], r.motions.angular[i] = d.precision.restoreSpeeds(&it.Speeds)
}

func (d *Decoder) flush() error {
	r := d.rows
	if r == nil || r.count == 0 {
		return nil
	}
	defer r.empty()
	s := &r.snapshot
	*s = Snapshot{Tick: float64(d.tick) * TickStep, IDs: r.ids[:r.count], Poses: r.poses[:r.count], Vars: r.values}
	if r.anyOwnTick != 0 {
		s.Ticks = r.ticks[:r.count]
	}
	if r.anyContainer != 0 {
		s.Containers = r.containers[:r.count]
	}
	if r.anyMarks != 0 {
		s.Marks = r.motions.marks[:r.count]
	}
	if r.anyMarks&^interp.Rest != 0 {
		s.Velocities, s.AngularVelocities = r.motions.linear[:r.count], r.motions.angular[:r.count]
	}
	return d.Rows(s)
}
