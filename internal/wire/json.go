package wire

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/interp"
)

// MaxLine bounds one JSON line, in bytes.
const MaxLine = 1 << 20

// maxUnknown bounds how many different unknown keys a decoder reports.
const maxUnknown = 100

// lineType is how one type of message is spelled. A new type needs one case in
// lineOf and nothing else.
type lineType struct {
	name  string
	read  func(*LineDecoder, *object, *Message)
	write func(Line, *Message) Line
}

func lineOf(t Type) lineType {
	switch t {
	case TypeConfig:
		return lineType{"config", readConfig, writeConfig}
	case TypeWaypoint:
		return lineType{"waypoint", readWaypoint, writeWaypoint}
	case TypeDespawn:
		return lineType{"despawn", readDespawn, writeDespawn}
	case TypeEvent:
		return lineType{"event", readEvent, writeEvent}
	case TypeTick:
		return lineType{"tick", readTick, writeTick}
	case TypeShift:
		return lineType{"shift", readShift, writeShift}
	case TypeFrame:
		return lineType{"frame", readFrame, writeFrame}
	case TypeRewind:
		return lineType{"rewind", readRewind, writeFrame}
	case TypeSettings:
		return lineType{"settings", readConfig, writeConfig}
	case TypeReset:
		return lineType{"reset", readConfig, writeConfig}
	case TypeComponent:
		return lineType{"component", readComponent, writeComponent}
	case TypeWelcome:
		return lineType{"welcome", readWelcome, writeWelcome}
	case TypeOwn:
		return lineType{"own", readOwn, writeOwn}
	case TypeDisown:
		return lineType{"disown", readDespawn, writeDespawn}
	case TypeInput:
		return lineType{"input", readInput, writeInput}
	case TypePlayback:
		return lineType{"playback", readPlayback, writePlayback}
	case TypeAck:
		return lineType{"ack", readAck, writeAck}
	case TypeDropped:
		return lineType{"dropped", readDropped, writeDropped}
	case TypeCommand:
		return lineType{"command", readCommand, writeCommand}
	case TypeControl:
		return lineType{"control", readControl, writeControl}
	case TypeState:
		return lineType{"state", readState, writeState}
	case TypeEffect:
		return lineType{"effect", readEffect, writeEffect}
	case TypeMove:
		return lineType{"move", readMove, writeMove}
	case TypeMisprediction:
		return lineType{"misprediction", readMisprediction, writeMisprediction}
	}
	return lineType{}
}

// String returns the type as a line spells it.
func (t Type) String() string { return lineOf(t).name }

// LineDecoder reads JSON lines. The zero value is ready to use.
type LineDecoder struct {
	// Up is the axis of a yaw. The caller sets it once it accepts a config.
	Up interp.Axis
	// Components are the types that a line may name. The caller sets them likewise.
	Components []*schema.Type
	// Unknown, if set, is told of each unknown key of a good line, once.
	Unknown func(key string)

	object   object
	key      Key
	reported map[string]bool
}

// Decode fills m from one line, which m.Data may then point into. A blank line
// gives [TypeNone]. After an error m means nothing.
func (d *LineDecoder) Decode(line []byte, m *Message) error {
	m.Reset(TypeNone)
	if len(line) > MaxLine {
		return fmt.Errorf("the line has %d bytes: the most is %d", len(line), MaxLine)
	}
	line = bytes.TrimRight(line, " \t\r\n")
	if len(bytes.TrimSpace(line)) == 0 {
		return nil
	}
	if err := checkSyntax(line); err != nil {
		return err
	}
	line = bytes.TrimSpace(line)
	if line[0] != '{' {
		return fmt.Errorf(`%v is not an object: each line must be one {"type":…}`, raw(line))
	}
	o := &d.object
	o.load(line)
	m.Type = typeOf(o)
	if o.err != nil {
		return o.err
	}
	lineOf(m.Type).read(d, o, m)
	if o.err != nil {
		return fmt.Errorf("%v: %w", m.Type, o.err)
	}
	d.reportUnknown()
	return nil
}

// IsCutShort reports whether Decode failed because the line ended too soon.
func IsCutShort(err error) bool { return errors.Is(err, errCutShort) }

func typeOf(o *object) Type {
	o.require("type")
	if o.err != nil {
		return TypeNone
	}
	if r := o.get("type"); r[0] == '"' {
		name := r.unquoted()
		for t := TypeNone + 1; t.String() != ""; t++ {
			if t.String() == string(name) {
				return t
			}
		}
	}
	var names []string
	for t := TypeNone + 1; t.String() != ""; t++ {
		names = append(names, t.String())
	}
	o.refuse("type", oneOf(names))
	return TypeNone
}

func (d *LineDecoder) reportUnknown() {
	for _, m := range d.object.members {
		if m.asked || d.Unknown == nil {
			continue
		}
		key := string(m.key[:min(len(m.key), MaxName)])
		if d.reported[key] || len(d.reported) == maxUnknown {
			continue
		}
		if d.reported == nil {
			d.reported = map[string]bool{}
		}
		d.reported[key] = true
		d.Unknown(key)
	}
}

// AppendLine appends m as one JSON line, with its line feed.
func AppendLine(dst []byte, m *Message) []byte {
	t := lineOf(m.Type)
	if t.write == nil {
		return dst
	}
	return append(t.write(Line(append(dst, '{')).Text("type", t.name), m), '}', '\n')
}
