package loadsim

import (
	"time"

	"github.com/driftless/driftless/internal/wire"
)

// A listener is a client's tap. It tells the gauge and the observer what they need of the wire.
type listener struct {
	client *client
	// site is the client's server, in real time. In virtual time the link tells the gauge what it has delivered.
	site *Site

	config *wire.Config
	stream *Stream
	peer   uint64
	// offset is from the time of a tick to when this client's snapshot of it is due, if the site has said.
	offset    time.Duration
	hasOffset bool
	quickest  baseline

	// These are of the message being read. A snapshot has a tick, and acknowledges an input and a command.
	isSnapshot     bool
	tick           float64
	input, command int64
}

// Line implements tap.Listener.
func (l *listener) Line(m *wire.Message) {
	switch m.Type {
	case wire.TypeConfig:
		l.config = m.Config
	case wire.TypeWelcome:
		l.welcome(m)
	case wire.TypeTick:
		l.isSnapshot, l.tick, l.input = true, m.Tick, int64(m.Seq)
	case wire.TypeState:
		if !m.State.Idle {
			l.command = m.State.Number
		}
	}
	if o := l.client.observer; o != nil {
		o.Line(m)
	}
}

func (l *listener) welcome(m *wire.Message) {
	if l.config == nil {
		return // the client refuses such a greeting
	}
	l.stream, l.peer, l.hasOffset, l.quickest = streamOf(l.config, m.Welcome), m.ID, false, baseline{}
	if l.client.observes {
		l.client.run.stream.Store(l.stream)
	}
}

// Rows implements tap.Listener.
func (l *listener) Rows(rows *wire.Snapshot) {
	if o := l.client.observer; o != nil {
		o.Rows(rows)
	}
}

// Decoded implements tap.Listener.
func (l *listener) Decoded(at time.Time, took time.Duration) {
	if !l.isSnapshot || l.stream == nil {
		return
	}
	c := l.client
	arrived := at.Sub(c.run.start)
	if c.observer != nil {
		c.observer.Snapshot(l.tick, arrived)
	}
	c.gauge.answered(&c.gauge.inputs, l.input, arrived)
	c.gauge.answered(&c.gauge.commands, l.command, arrived)
	if l.site != nil {
		l.time(arrived, took)
	}
	l.isSnapshot, l.command = false, 0
}

// time measures a snapshot's latency. It leaves out the wait for the client's next frame.
func (l *listener) time(arrived, took time.Duration) {
	c, run := l.client, l.client.run
	sinceTick := arrived + took - seconds(l.tick/l.stream.TickRate)
	if run.URL != "" {
		// A server elsewhere keeps its own time, so a quick snapshot stands for one that took only the link's latency.
		l.offset, l.hasOffset = l.quickest.least(arrived, sinceTick)-run.Link.Latency, true
		if c.room == run.silence.room {
			run.silence.hear(arrived, seconds(1/l.stream.SendRate), &run.server)
		}
	} else if !l.hasOffset || len(l.site.Others) > 0 {
		l.offset, l.hasOffset = l.site.offsetOf(l.peer)
	}
	if l.hasOffset {
		c.gauge.heard(arrived+took, sinceTick-l.offset)
	}
}

// BeforeFrame implements tap.Listener.
func (l *listener) BeforeFrame() {
	if o := l.client.observer; o != nil {
		o.BeforeFrame()
	}
}

// Posted implements tap.Listener.
func (l *listener) Posted(seq uint64) {
	g := &l.client.gauge
	g.posted++
	g.inputs.sent(int64(seq), g.run.Now())
}

// Commanded implements tap.Listener.
func (l *listener) Commanded(number int64) {
	g := &l.client.gauge
	g.commands.sent(number, g.run.Now())
}
