package nettest

import (
	"bytes"
	"math"
	"time"

	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/internal/driver"
)

const (
	// handshakeTrips is how many round trips pass before datagrams can go: for the offer, QUIC and the session.
	handshakeTrips = 3
	// quicPacket is the unit of QUIC's congestion window, which is from leastWindow of them to the mostWindow of a link with no loss.
	quicPacket, leastWindow, mostWindow = 1252, 2, 1000
)

// A datagramPath carries the datagrams that go the same way as a pipe's packets. It is a [detour.Path].
type datagramPath struct {
	*pipe
	detour *detour.Detour
	alarm  task
	// sentAt has the times of the messages that are on their way, by either path.
	sentAt []time.Duration
	ended  bool
}

// openDatagrams gives both ends of a new connection a detour.
func (c *Connection) openDatagrams() {
	scheduler := &c.harness.scheduler
	for _, p := range []*pipe{c.down, c.up} {
		path, mount := &datagramPath{pipe: p}, driver.Open(p.from)
		p.datagrams, path.alarm.run = path, path.wake
		mount.Config.Alarm, mount.Config.Taken, mount.Config.Given = path.setAlarm, path.taken, func() { p.back.datagrams.given() }
		path.detour = mount.Start()
		scheduler.schedule(&task{run: func() {
			path.detour.Attach(path)
			p.collect()
		}}, scheduler.now+2*handshakeTrips*c.link.Latency)
	}
}

// BlockDatagrams loses every datagram, in both directions, for a while from now.
// Blackouts that overlap end with the last to end.
func (c *Connection) BlockDatagrams(d time.Duration) {
	c.blockedUntil = max(c.blockedUntil, c.harness.scheduler.now+d)
}

func (d *datagramPath) Send(data []byte) {
	scheduler := &d.harness.scheduler
	if d.ended || scheduler.now < d.blockedUntil {
		return
	}
	data = bytes.Clone(data)
	for _, arrival := range d.direction.sendDatagram(scheduler.now-d.openedAt, len(data)) {
		flight := &task{}
		flight.run = func() { d.arrive(flight, data) }
		scheduler.schedule(flight, d.openedAt+arrival)
	}
}

func (d *datagramPath) arrive(flight *task, data []byte) {
	scheduler, receiver := &d.harness.scheduler, d.back.datagrams
	switch {
	case receiver.ended || receiver.frozen():
	case scheduler.now < d.stalledUntil:
		scheduler.schedule(flight, d.stalledUntil)
	default:
		receiver.detour.Arrive(data, d.harness.Now())
		receiver.collect()
	}
}

// Window is the mean that Reno's law gives for the link's loss, to which a burst is one loss. The factor
// fits quic-go, which kept 8 packets at 5%.
func (d *datagramPath) Window() int {
	packets := 1.8 / math.Sqrt(d.link.Loss/max(d.link.Burst, 1))
	return int(quicPacket * min(max(packets, leastWindow), mostWindow))
}

func (d *datagramPath) Close() { d.ended = true }

// frozen says whether the path starts at a frozen tab.
func (d *datagramPath) frozen() bool {
	return d.pipe == d.up && d.harness.scheduler.now < d.frozenUntil
}

func (d *datagramPath) setAlarm(at time.Time) {
	scheduler := &d.harness.scheduler
	due := scheduler.now + at.Sub(d.harness.Now())
	scheduler.move(&d.alarm, due)
	scheduler.schedule(&d.alarm, due)
}

func (d *datagramPath) wake() {
	if d.frozen() {
		d.harness.scheduler.schedule(&d.alarm, d.frozenUntil)
		return
	}
	d.detour.Wake()
	d.collect()
}

func (d *datagramPath) taken() { d.sentAt = append(d.sentAt, d.harness.scheduler.now) }

func (d *datagramPath) given() {
	if d.pipe == d.down && d.Delivered != nil {
		d.Delivered(d.harness.scheduler.now - d.sentAt[0])
	}
	d.sentAt = d.sentAt[1:]
}
