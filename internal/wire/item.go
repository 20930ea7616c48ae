package wire

import (
	"errors"
	"fmt"

	"github.com/driftless/driftless/interp"
)

// The flags of an item. The common ones come first, as they cost fewer bits.
const (
	flagVars = 1 << iota
	flagTick
	flagMore
	flagRest
	flagVelocity
	flagAngularVelocity
	flagForm
	flagNoPose
	flagContainer
	flagTeleport
	flagScale
	flagWorldVelocity
	flagLimit
)

// speedOrder is the order of the code for a velocity.
const speedOrder = 6

var markFlags = [...]struct {
	mark interp.Marks
	flag uint64
}{
	{interp.Rest, flagRest},
	{interp.Teleport, flagTeleport},
	{interp.HasScale, flagScale},
	{interp.HasVelocity, flagVelocity},
	{interp.HasAngularVelocity, flagAngularVelocity},
	{interp.WorldVelocity, flagWorldVelocity},
}

// Item is one waypoint of an entity: a pose, variables, or both.
type Item struct {
	// Point holds the tick even if there is no pose.
	Point
	HasPose bool
	Vars    []Setting
}

// Message fills m with the item as a reader would.
func (it *Item) Message(id uint64, c *Precision, vars []Declaration, m *Message) {
	m.Reset(TypeWaypoint)
	m.ID, m.Tick = id, it.Tick()
	if it.HasPose {
		c.Restore(&it.Point, m)
	}
	for _, s := range it.Vars {
		m.Vars = append(m.Vars, Var{vars[s.Index].Name, s.Value})
	}
}

func flagIf(on bool, flag uint64) uint64 {
	if on {
		return flag
	}
	return 0
}

// items writes a list of at least one item, and moves the track on.
func (w *bitWriter) items(t *Track, frame int64, items []Item) {
	for i := range items {
		it := &items[i]
		flags, guess := uint64(flagNoPose), frame
		if it.HasPose {
			flags, guess = t.poseFlags(&it.Point), t.nextTick(frame)
		}
		flags |= flagIf(it.Subticks != guess, flagTick) | flagIf(len(it.Vars) > 0, flagVars) | flagIf(i < len(items)-1, flagMore)
		w.uint(flags)
		if flags&flagTick != 0 {
			w.int(it.Subticks - guess)
		}
		if it.HasPose {
			w.point(t, &it.Point, flags)
		}
		for j, s := range it.Vars {
			w.uint(uint64(s.Index))
			w.value(s.Value)
			w.put(flagIf(j < len(it.Vars)-1, 1), 1)
		}
	}
}

func (t *Track) poseFlags(p *Point) uint64 {
	flags := flagIf(p.Form != t.form, flagForm) | flagIf(p.Container != t.container, flagContainer)
	for _, m := range markFlags {
		flags |= flagIf(p.Marks&m.mark != 0, m.flag)
	}
	if t.scaled && p.Scale == t.scale {
		flags &^= flagScale
	}
	return flags
}

func (w *bitWriter) point(t *Track, p *Point, flags uint64) {
	if flags&flagForm != 0 {
		w.put(uint64(p.Form), 3)
	}
	if flags&flagContainer != 0 {
		w.uint(p.Container)
	}
	t.write(w, p)
	if flags&flagScale != 0 {
		t.scale, t.scaled = p.Scale, true
		for _, part := range p.Scale {
			w.float32(float64(part))
		}
	}
	for i, flag := range [2]uint64{flagVelocity, flagAngularVelocity} {
		for j := 0; j < 3 && flags&flag != 0; j++ {
			w.golomb(zigzag(int64(p.Speeds[i][j])), speedOrder)
		}
	}
}

// item reads the rest of an item after its flags.
func (r *bitReader) item(t *Track, frame int64, flags uint64, variables int, it *Item) {
	*it = Item{HasPose: flags&flagNoPose == 0, Vars: it.Vars[:0]}
	if flags >= flagLimit {
		r.fail(fmt.Errorf("a waypoint has the unknown flags %#x", flags))
	}
	it.Subticks = frame
	if it.HasPose {
		it.Subticks = t.nextTick(frame)
	}
	if flags&flagTick != 0 {
		it.Subticks += r.int()
	}
	r.checkTick(it.Subticks)
	if it.HasPose {
		r.point(t, &it.Point, flags)
	}
	if flags&flagVars != 0 {
		it.Vars = r.settings(variables, it.Vars)
	}
}

// settings appends an item's variables to an empty list.
func (r *bitReader) settings(variables int, list []Setting) []Setting {
	for more := true; more; more = r.take(1) != 0 {
		index := r.uint()
		if index >= uint64(variables) || len(list) > 0 && int(index) <= list[len(list)-1].Index {
			r.fail(fmt.Errorf("variable %d is out of order, or not one of the %d declared", index, variables))
			break
		}
		list = append(list, Setting{int(index), r.value()})
	}
	return list
}

func (r *bitReader) point(t *Track, p *Point, flags uint64) {
	p.Form, p.Container = t.form, t.container
	for _, m := range markFlags {
		p.Marks |= markIf(flags&m.flag != 0, m.mark)
	}
	if flags&flagForm != 0 {
		p.Form = uint8(r.take(3))
	}
	if flags&flagContainer != 0 {
		p.Container = r.uint()
	}
	t.read(r, p)
	for i := 0; i < 3 && flags&flagScale != 0; i++ {
		p.Scale[i] = float32(r.bounded(r.float32()))
	}
	for i, flag := range [2]uint64{flagVelocity, flagAngularVelocity} {
		for j := 0; j < 3 && flags&flag != 0; j++ {
			steps := r.golomb(speedOrder)
			if steps >= 1<<32 {
				r.fail(errors.New("a velocity is above 2^31 steps"))
			}
			p.Speeds[i][j] = int32(unzigzag(steps))
		}
	}
}

var errTickRange = errors.New("a tick is beyond ±2^40")

func (r *bitReader) checkTick(tick int64) {
	if zigzag(tick) > 2*MaxTick/TickStep {
		r.fail(errTickRange)
	}
}
