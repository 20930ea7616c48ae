package wire

import (
	"time"

	"github.com/driftless/driftless/interp"
)

// Welcome follows the config at the start of each connection.
type Welcome struct {
	Precision Precision
	// Resumed says that the server carries on from an earlier connection.
	Resumed bool
	// ServerVars names the variables that owners may not set.
	ServerVars []string
	// Features is what the server understands.
	Features Features
}

// Playback is how a client draws. From a server it holds the send rate granted.
type Playback struct {
	// SendRate is zero for the server's own.
	SendRate float64
	Curve    interp.Curve
	HasCurve bool
	// Delay is how far the render tick is behind a snapshot as it arrives, or
	// zero if that is not known.
	Delay time.Duration
	// Features is what the client understands.
	Features Features
}

func readWelcome(_ *LineDecoder, o *object, m *Message) {
	o.require("id")
	m.ID = o.integer("id", 1)
	m.Seq = o.integer("seq", 0)
	precision, err := NewPrecision(o.positive("precision"), int(min(o.integer("rotation_bits", 1), 1000)))
	o.check(err)
	m.Welcome = &Welcome{Precision: precision, Resumed: o.flag("resumed"), ServerVars: readNames(o, "server_vars"), Features: readFeatures(o)}
}

func readNames(o *object, key string) (names []string) {
	list := o.get(key)
	if list == nil {
		return nil
	}
	if list[0] != '[' {
		o.refuse(key, "a list of names")
		return nil
	}
	for r := range list.parts() {
		if r[0] != '"' {
			o.refuse(key, "a list of names")
			return nil
		}
		names = append(names, string(r.unquoted()))
	}
	return names
}

func writeWelcome(l Line, m *Message) Line {
	p := &m.Welcome.Precision
	l = l.Integer("id", m.ID).Number("precision", p.step).Integer("rotation_bits", uint64(p.bits))
	l = l.Flag("resumed", m.Welcome.Resumed).count("seq", m.Seq)
	return writeFeatures(writeNames(l, "server_vars", m.Welcome.ServerVars), m.Welcome.Features)
}

func writeNames(l Line, key string, names []string) Line {
	if len(names) == 0 {
		return l
	}
	l = append(l.Key(key), '[')
	for _, name := range names {
		l = l.Next().quoted(name)
	}
	return append(l, ']')
}

func readOwn(d *LineDecoder, o *object, m *Message) {
	o.require("id")
	m.ID = o.integer("id", 1)
	m.Seq = o.integer("epoch", 0)
	m.Tick = o.number("tick")
	m.HasPose = o.has("pos")
	if m.HasPose {
		readPose(o, m, d.Up)
	}
}

func writeOwn(l Line, m *Message) Line {
	l = l.Integer("id", m.ID).Integer("epoch", m.Seq).Number("tick", m.Tick)
	if m.HasPose {
		l = writePose(l, m)
	}
	return l
}

func readInput(_ *LineDecoder, o *object, m *Message) {
	o.require("render_tick")
	m.Seq = o.integer("seq", 0)
	m.Tick = o.number("render_tick")
	m.Data = o.data()
}

func writeInput(l Line, m *Message) Line {
	return l.count("seq", m.Seq).Number("render_tick", m.Tick).Data(m.Data)
}

func readPlayback(_ *LineDecoder, o *object, m *Message) {
	m.Playback = &Playback{
		SendRate: o.positive("send_rate"),
		Curve:    interp.Curve(o.choice("curve", curveNames)),
		HasCurve: o.has("curve"),
		Delay:    max(readSpan(o, "delay"), 0),
		Features: readFeatures(o),
	}
}

func writePlayback(l Line, m *Message) Line {
	p := m.Playback
	if p.SendRate > 0 {
		l = l.Number("send_rate", p.SendRate)
	}
	if p.HasCurve {
		l = l.Text("curve", curveNames[p.Curve])
	}
	if p.Delay > 0 {
		l = l.Seconds("delay", p.Delay)
	}
	return writeFeatures(l, p.Features)
}

func readAck(_ *LineDecoder, o *object, m *Message) {
	o.require("tick")
	m.Tick = o.number("tick")
}

func writeAck(l Line, m *Message) Line { return l.Number("tick", m.Tick) }

func readDropped(_ *LineDecoder, o *object, m *Message) {
	o.require("seq")
	m.Seq = o.integer("seq", 1)
}

func writeDropped(l Line, m *Message) Line { return l.Integer("seq", m.Seq) }
