package wire

import (
	"slices"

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
	slots      [rowsAtOnce]uint32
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
	job          plainJob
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
func (d *Decoder) addRow(index uint64) {
	r, s := d.rows, &d.slots[index]
	i := uint(r.count) % rowsAtOnce
	r.count++
	r.ids[i], r.slots[i] = s.id, uint32(index)
	r.ticks[i] = float64(s.tick) * TickStep
	r.containers[i] = s.container
	r.anyOwnTick |= s.tick ^ d.tick
	r.anyContainer |= s.container
	d.precision.restorePose(&s.parts, s.form, &r.poses[i])
}

// addValue adds a variable of a row.
func (d *Decoder) addValue(row, index int, value interp.Value, marks interp.Marks) {
	r := d.rows
	r.values = slices.Grow(r.values, 1)[:len(r.values)+1]
	u := &r.values[len(r.values)-1]
	u.ID, u.Slot, u.Tick, u.Marks = r.ids[row], r.slots[row], r.ticks[row], marks
	u.Name, u.Value = d.vars[index].Name, value
}

// addItem adds the waypoint that has just been read into a slot.
func (d *Decoder) addItem(index uint64, it *Item) {
	r, i := d.rows, uint(d.rows.count)%rowsAtOnce
	d.addRow(index)
	for _, setting := range it.Vars {
		d.addValue(int(i), setting.Index, setting.Value, it.Marks&interp.Rest)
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
	*s = Snapshot{Tick: float64(d.tick) * TickStep, IDs: r.ids[:r.count], Slots: r.slots[:r.count], Poses: r.poses[:r.count], Vars: r.values}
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
