package wire

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
)

// MaxSlots bounds how many entities one connection carries at a time.
const MaxSlots = 1 << 20

// Decoder reads the messages of one direction of one connection, in either
// encoding. It takes its precision, variables and axis from the config and the
// welcome that it reads.
type Decoder struct {
	// Rows, if set, gets most updates in columns, and visit is not called for them: those of one
	// waypoint with a pose, that neither teleports nor changes its container or its scale.
	// Each entity's waypoints keep their order.
	Rows func(*Snapshot) error
	// Slots, if set, bounds the slots more tightly than [MaxSlots].
	Slots int
	// Sieve, if set, leaves some entities' waypoints out of Rows and visit.
	Sieve *Sieve

	precision Precision
	vars      []Declaration
	fromPeer  bool

	slots []slot
	tick  int64
	ack   uint64
	parts parts
	keys  keyDecoder

	prediction predictionDecoder

	// A binary message can be read in parts. next is the slot of its next update, and
	// pauseAt the bit after which this part ends.
	unfinished bool
	next       uint64
	pauseAt    uint

	r       bitReader
	lines   LineDecoder
	item    Item
	message Message
	rows    *rows // made when first needed
}

type slot struct {
	id uint64
	Track
}

// NewPeerDecoder returns a decoder for what a client sends. Such a stream has
// one slot, and cannot change the settings.
func NewPeerDecoder(precision Precision, config *Config) *Decoder {
	return &Decoder{Slots: 1, precision: precision, vars: config.Vars, lines: LineDecoder{Up: config.Up}, fromPeer: true}
}

// Text reads a text message, which holds JSON lines. It stops at the first
// error, its own or visit's.
func (d *Decoder) Text(data []byte, visit func(*Message) error) error {
	m := &d.message
	for line := range bytes.Lines(data) {
		if err := d.lines.Decode(line, m); err != nil {
			return err
		}
		switch {
		case m.Type == TypeNone:
			continue
		case d.fromPeer:
		case m.Type == TypeConfig:
			d.vars = m.Config.Vars
			d.lines.Up, d.lines.Components = m.Config.Up, m.Config.Components
			d.keys.last, d.keys.words = nil, 0
		case m.Type == TypeWelcome:
			d.precision = m.Welcome.Precision
		}
		if err := visit(m); err != nil {
			return err
		}
	}
	return nil
}

// Binary reads a binary message: a tick, and then its records. After an error
// the decoder is out of step, and the connection must end.
func (d *Decoder) Binary(data []byte, visit func(*Message) error) error {
	if err := d.Begin(data, visit); err != nil {
		return err
	}
	return d.Continue(len(data), visit)
}

// Begin reads only the tick of a binary message. The data must stay as it is until [Decoder.Continue] has read the rest.
func (d *Decoder) Begin(data []byte, visit func(*Message) error) error {
	if d.precision.step == 0 {
		return errors.New("a binary message came before the welcome")
	}
	r := &d.r
	*r = bitReader{data: data, scratch: r.scratch}
	d.tick += r.int()
	d.ack += r.uint()
	r.checkTick(d.tick)
	d.message.Reset(TypeTick)
	d.message.Tick = float64(d.tick) * TickStep
	d.message.Seq = d.ack
	if d.rows != nil {
		d.rows.empty() // drop any rows that a bad message left behind
	}
	err := d.deliver(visit)
	d.unfinished, d.next = err == nil, 0
	return err
}

// Unread returns how many bytes are left of the message that was begun. It is zero only at its end, or after an error.
func (d *Decoder) Unread() int {
	if !d.unfinished {
		return 0
	}
	return max(len(d.r.data)-int(d.r.at/8), 1)
}

// Continue reads so many more bytes of the message that was begun, and on to the end of a record or of a run of rows.
func (d *Decoder) Continue(size int, visit func(*Message) error) error {
	d.pauseAt = math.MaxUint
	if size < d.Unread() {
		d.pauseAt = d.r.at + 8*uint(size)
	}
	ended, err := d.readRecords(visit)
	d.unfinished = !ended && err == nil
	return err
}

func (d *Decoder) readRecords(visit func(*Message) error) (ended bool, err error) {
	r := &d.r
	for err == nil {
		if d.Rows != nil {
			d.next, err = d.readPlainUpdates(d.next)
			if err != nil {
				break
			}
		}
		start := r.at
		op := r.uint()
		// Keys follow their entity's keyframe, and it must not spawn without them.
		if start > d.pauseAt && op != opKeys {
			r.at = start
			return false, d.flush()
		}
		switch op {
		case opUpdate:
			err = d.update(d.next, visit)
			d.next++
		case opSkip:
			d.next = min(d.next+r.uint()+1, MaxSlots)
			err = r.check()
		case opEnd:
			return true, d.end()
		default:
			if err = d.flush(); err == nil {
				err = d.record(op, visit)
			}
		}
	}
	return false, err
}

func (d *Decoder) end() error {
	if err := d.r.check(); err != nil {
		return err
	}
	if extra := d.r.bytesLeft(); extra > 0 {
		return fmt.Errorf("%d bytes follow the end of the message", extra)
	}
	return d.flush()
}

func (d *Decoder) deliver(visit func(*Message) error) error {
	if err := d.r.check(); err != nil {
		return err
	}
	d.r.scratch = d.r.scratch[:0]
	return visit(&d.message)
}

func (d *Decoder) update(index uint64, visit func(*Message) error) error {
	flags := d.r.uint()
	if err := d.r.check(); err != nil {
		return err
	}
	if index >= uint64(len(d.slots)) || d.slots[index].id == 0 {
		return fmt.Errorf("an update is for slot %d, which has had no keyframe", index)
	}
	s := &d.slots[index]
	if flags&^rowFlags != 0 || d.Rows == nil || d.Sieve.at(index) != nil {
		return d.items(index, flags, "", nil, visit)
	}
	d.r.item(&s.Track, d.tick, flags, len(d.vars), &d.item)
	d.addItem(index, &d.item)
	return d.r.check()
}

func (d *Decoder) items(index, flags uint64, kind string, data []byte, visit func(*Message) error) error {
	s := &d.slots[index]
	for {
		d.r.item(&s.Track, d.tick, flags, len(d.vars), &d.item)
		if err := d.r.check(); err != nil {
			return err
		}
		if left := d.Sieve.at(index); left != nil {
			d.Sieve.keep(left, &d.item)
		} else {
			d.item.Message(s.id, &d.precision, d.vars, &d.message)
			d.message.Name, d.message.Data = kind, data
			if err := visit(&d.message); err != nil {
				return err
			}
		}
		if flags&flagMore == 0 {
			d.r.scratch = d.r.scratch[:0]
			return nil
		}
		flags = d.r.uint()
	}
}

func (d *Decoder) record(op uint64, visit func(*Message) error) error {
	r, m := &d.r, &d.message
	switch op {
	case opKeyframe:
		return d.keyframe(visit)
	case opLine:
		line := r.bytes("a line", MaxLine)
		if err := r.check(); err != nil {
			return err
		}
		r.scratch = r.scratch[:0]
		return d.Text(line, visit)
	case opPart:
		if d.fromPeer {
			return errors.New("a client may not send a part")
		}
		return d.parts.read(r)
	case opKeys:
		return d.readKeys(visit)
	case opCommands, opState, opEffect:
		return d.readPrediction(op, visit)
	case opDespawn:
		m.Reset(TypeDespawn)
	case opEvent:
		m.Reset(TypeEvent)
	case opInput:
		m.Reset(TypeInput)
		m.Seq = r.uint()
		m.Tick = r.bounded(r.float64())
		m.Data = r.bytes("a payload", MaxData)
		return d.deliver(visit)
	default:
		return fmt.Errorf("a record has the unknown code %d", op)
	}
	m.ID = r.uint()
	tick := d.tick + r.int()
	r.checkTick(tick)
	m.Tick = float64(tick) * TickStep
	if op == opEvent {
		m.Seq = r.uint()
		m.Name = r.text("a name", MaxName)
		m.Data = d.parts.or(r.bytes("a payload", MaxData))
	} else if m.ID == 0 {
		r.fail(errors.New("a despawn has the id 0"))
	}
	return d.deliver(visit)
}

func (d *Decoder) keyframe(visit func(*Message) error) error {
	r := &d.r
	index, id := r.uint(), r.uint()
	kind, data := r.text("a kind", MaxName), d.parts.or(r.bytes("a payload", MaxData))
	switch err := r.check(); {
	case err != nil:
		return err
	case id == 0:
		return errors.New("a keyframe has the id 0")
	case index >= uint64(cmp.Or(d.Slots, MaxSlots)):
		return fmt.Errorf("a keyframe is for slot %d: the last is %d", index, cmp.Or(d.Slots, MaxSlots)-1)
	}
	if missing := int(index) + 1 - len(d.slots); missing > 0 {
		d.slots = append(d.slots, make([]slot, missing)...)
	}
	d.slots[index] = slot{id: id}
	if d.Sieve != nil {
		d.Sieve.keyframe(int(index), id, kind, data)
	}
	return d.items(index, r.uint(), kind, data, visit)
}

// Index returns where a variable stands among the declarations, or -1.
func Index(vars []Declaration, name string) int {
	return slices.IndexFunc(vars, func(v Declaration) bool { return v.Name == name })
}
