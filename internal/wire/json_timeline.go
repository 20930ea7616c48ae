package wire

func readDespawn(_ *LineDecoder, o *object, m *Message) {
	o.require("id", "tick")
	m.ID = o.integer("id", 1)
	m.Tick = o.number("tick")
}

func writeDespawn(l Line, m *Message) Line { return l.Integer("id", m.ID).Number("tick", m.Tick) }

func readEvent(_ *LineDecoder, o *object, m *Message) {
	if o.flag("world") {
		o.either("id", "world")
	} else {
		o.require("id")
	}
	o.require("tick", "name")
	m.ID = o.integer("id", 1)
	m.Tick = o.number("tick")
	m.Name = o.text("name", MaxName)
	m.Data = o.data()
	m.Seq = o.integer("seq", 0)
}

func writeEvent(l Line, m *Message) Line {
	l = l.count("id", m.ID).Flag("world", m.ID == 0).Number("tick", m.Tick)
	return l.count("seq", m.Seq).Text("name", m.Name).Data(m.Data)
}

func readTick(_ *LineDecoder, o *object, m *Message) {
	o.require("tick", "at")
	m.Tick = o.number("tick")
	m.At = o.seconds("at")
	m.HasAt = true
	m.Seq = o.integer("ack", 0)
}

func writeTick(l Line, m *Message) Line {
	return l.Number("tick", m.Tick).Seconds("at", m.At).count("ack", m.Seq)
}

func readShift(_ *LineDecoder, o *object, m *Message) {
	o.require("delta")
	m.Delta = o.vector("delta")
}

func writeShift(l Line, m *Message) Line { return l.Vector("delta", m.Delta) }

func readFrame(_ *LineDecoder, o *object, m *Message) {
	o.either("render_tick", "at")
	m.HasAt = o.has("at")
	if !m.HasAt && !o.has("render_tick") {
		o.fail("it needs render_tick, or at to ask the clock")
	}
	m.Tick = o.number("render_tick")
	m.At = o.seconds("at")
}

func readRewind(_ *LineDecoder, o *object, m *Message) {
	o.require("render_tick")
	m.Tick = o.number("render_tick")
}

func writeFrame(l Line, m *Message) Line {
	if m.HasAt {
		return l.Seconds("at", m.At)
	}
	return l.Number("render_tick", m.Tick)
}
