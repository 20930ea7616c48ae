package flow

import (
	"math"
	"slices"
	"time"
)

const (
	// pingEvery decides how soon a narrowing link is noticed, and each answer costs both
	// ends as much as a snapshot. A link that is in doubt gets a ping with every snapshot.
	pingEvery = 150 * time.Millisecond
	// quietPingEvery is for a stream of under quietBytes in that time, which no link backs up.
	quietPingEvery, quietBytes = 400 * time.Millisecond, 256
	// updateQueue is the queue that updates may keep on a narrow link, and probeQueue the
	// one that a probe does.
	updateQueue, probeQueue = 120 * time.Millisecond, 40 * time.Millisecond
	// deliverySpan is the least time over which a rate of delivery is measured.
	deliverySpan = 200 * time.Millisecond
	// forgetAfter is how long a capacity is kept when the stream fits in it.
	forgetAfter = 5 * time.Second
	// leastCapacity is in bytes a second. A link that seems to carry less has only lost a few packets of a small stream.
	// One that really does has its snapshots skipped.
	leastCapacity = 1000
	// firstNudge is longer than a client waits between two receipts.
	firstNudge = 600 * time.Millisecond
)

// Unbounded is a number of bytes that no snapshot reaches.
const Unbounded = math.MaxInt32

// Budget is how many bytes one snapshot may take.
type Budget struct {
	// Updates is for poses and values. If it is not positive, they all wait.
	Updates int
	// Probe is what updates are to fill, with more points than their rates call for.
	Probe int
	// Bulk is for keyframes and events.
	Bulk int
}

// Load is what a snapshot took.
type Load struct {
	Bytes, Bulk int
	// Short says that updates waited, or go at lowered rates, for want of budget.
	Short bool
	// BulkWaits says that bulk did.
	BulkWaits bool
}

// Control is the flow control of one connection. Make it with [New].
type Control struct {
	// interval is the time between two snapshots.
	interval time.Duration

	inFlight []ping // not yet answered, oldest first
	// next gathers what is sent until a ping follows it.
	next     ping
	pingedAt time.Time
	last     answer
	// spanStart is the answer from which the rate of delivery is being measured.
	spanStart answer

	delay  delay
	backup backup
	window window
	probe  probe
	link   pipe
	cap    pipe

	planned Budget
	// shortAt is when a snapshot last fell short, and allowedAt when one was last allowed.
	shortAt, allowedAt time.Time
	// congested says that the connection's own writer has fallen behind.
	congested bool
	// stopped says that no snapshot has gone since one was refused, or at all.
	stopped bool
	// asleep says that the client is not reading what arrives.
	asleep bool
	// nudgedAfter is how long the stream had been stopped when a sleeper last got a snapshot.
	nudgedAfter time.Duration
}

// ping is also the account of what was sent between the ping before and it.
type ping struct {
	number uint16
	// firstAt is when the first of those bytes were sent.
	firstAt, sentAt time.Time
	bytes, bulk     int
	// total counts the bytes from the start of the connection, and covered the intervals
	// of the snapshots.
	total   int64
	covered time.Duration
	tick    float64 // of the snapshot that it follows
	// light says that hardly any bulk was in flight as it left, and alone that nothing was.
	light, alone bool
}

type answer struct {
	ping
	at   time.Time
	late time.Duration
}

// New returns the flow control of a connection that starts now.
func New(now time.Time) Control {
	c := Control{delay: newDelay(), window: window{size: firstWindow}, link: newPipe(), cap: newPipe(), allowedAt: now}
	c.last.tick, c.next.tick, c.next.number, c.stopped = math.Inf(-1), math.Inf(-1), 1, true
	return c
}

// SetCap bounds the bytes a second, whatever the link.
func (c *Control) SetCap(rate float64) { c.cap.rate = rate }

// SetCongested says whether packets are piling up before the connection's writer. No
// snapshot may go while they are.
func (c *Control) SetCongested(congested bool) { c.congested = congested }

// SetAsleep says whether what arrives goes unread. While it does, snapshots go only at
// intervals that double: a client that has read a bunch at once has sent a receipt for
// the first alone, and needs one more snapshot to send the next.
func (c *Control) SetAsleep(asleep bool) { c.asleep = asleep }

// Rate returns the bytes a second that may be sent, which is infinite on a link that has
// shown no bound.
func (c *Control) Rate() float64 { return min(c.link.rate, c.cap.rate) }

// Plan returns the budget of a snapshot that goes now, an interval before the next. It is
// false if none may go.
func (c *Control) Plan(now time.Time, interval time.Duration) (Budget, bool) {
	c.interval = interval
	c.judge(now)
	sleeps := c.asleep && c.BlockedFor(now) < max(2*c.nudgedAfter, firstNudge)
	if c.congested || sleeps || c.overdue(now, c.delay.patience(now)) {
		c.stopped = true
		return Budget{}, false
	}
	if c.asleep {
		c.nudgedAfter = c.BlockedFor(now)
	} else {
		c.allowedAt, c.nudgedAfter = now, 0
	}
	c.planned = Budget{
		Updates: min(c.link.room(now, interval+updateQueue), c.cap.room(now, interval+updateQueue)),
		Bulk:    min(c.window.room(interval, c.delay.least), c.link.room(now, interval+updateQueue), c.cap.room(now, interval+bulkQueue)),
	}
	if c.probe.running && c.link.bounded() {
		c.planned.Probe = min(c.link.room(now, interval+probeQueue), c.cap.room(now, interval))
	}
	return c.planned, true
}

// judge lowers the link's capacity, or tries it, or forgets it.
func (c *Control) judge(now time.Time) {
	if capacity, narrow := c.backup.verdict(c.delay.jitter); narrow {
		c.probe.narrowed(now, !c.link.bounded() || capacity < c.link.rate/2)
		c.link.rate, c.shortAt = max(capacity, leastCapacity), now
		c.replay()
	}
	if !c.link.bounded() {
		return
	}
	wanted := now.Sub(c.shortAt) <= 2*c.interval && c.link.rate < c.cap.rate
	if wanted && c.probe.step(now, c.link.rate, c.delay.least) && c.last.late < c.delay.noticed() || now.Sub(c.shortAt) > forgetAfter {
		c.link, c.probe = newPipe(), probe{}
	}
	c.probe.running = c.probe.running && wanted
}

// overdue reports whether the oldest ping's answer is later than it could be, by a margin.
func (c *Control) overdue(now time.Time, margin time.Duration) bool {
	if len(c.inFlight) == 0 {
		return false
	}
	oldest := &c.inFlight[0]
	due := oldest.sentAt.Add(c.delay.least)
	if carried := c.last.at.Add(c.link.carry(oldest.bytes)); c.link.bounded() && carried.After(due) {
		due = carried
	}
	return now.Sub(due) > margin
}

// BlockedFor returns how long ago [Control.Plan] last allowed a snapshot to a client that
// was awake.
func (c *Control) BlockedFor(now time.Time) time.Duration { return now.Sub(c.allowedAt) }

// Lead returns the number of a ping to send ahead of a snapshot, if that is the first or
// follows a stop. Its answer shows the link with nothing on it, and the next how long the
// snapshot took.
func (c *Control) Lead(at time.Time) (number uint16, due bool) {
	if !c.stopped || len(c.inFlight) > 0 {
		return 0, false
	}
	c.next.alone = true
	number, c.pingedAt = c.ping(at), time.Time{}
	return number, true
}

// Sent takes the snapshot of a tick, which leaves at a time. It returns the number of a
// ping to send after it, if one is due.
func (c *Control) Sent(at time.Time, tick float64, load Load) (number uint16, due bool) {
	c.link.add(at, load.Bytes)
	c.cap.add(at, load.Bytes)
	c.window.sent(load.Bulk, load.BulkWaits, at)
	c.probe.sent(c.planned.Probe, load.Bytes)
	if load.Short {
		c.shortAt = at
	}
	p := &c.next
	if p.bytes == 0 {
		p.firstAt = at
	}
	p.bytes += load.Bytes
	p.bulk += load.Bulk
	p.total += int64(load.Bytes)
	p.covered += c.interval
	p.tick, c.stopped = tick, false
	if !c.pingIsDue(at, &load) {
		return 0, false
	}
	return c.ping(at), true
}

func (c *Control) ping(at time.Time) (number uint16) {
	p := &c.next
	p.sentAt, p.light, c.pingedAt = at, c.window.inFlight <= leastWindow, at
	c.inFlight = append(c.inFlight, *p)
	number = p.number
	*p = ping{number: number + 1, total: p.total, covered: p.covered, tick: p.tick, firstAt: at}
	return number
}

func (c *Control) pingIsDue(at time.Time, load *Load) bool {
	every := pingEvery
	switch noticed := c.delay.noticed(); {
	case load.Short || load.BulkWaits || 4*c.next.bulk >= c.window.size:
		every = mostPingsEvery
	case c.next.bytes < quietBytes:
		every = quietPingEvery
	case c.last.late > noticed || c.overdue(at, noticed):
		every = mostPingsEvery
	}
	// The tenth keeps a tick that is a little early from putting a ping off.
	return at.Sub(c.pingedAt) >= every-every/10
}

// mostPingsEvery keeps the answers within a client's limit on messages.
const mostPingsEvery = 50 * time.Millisecond

// Answer takes the answer to a ping, which covers the pings before it too, and
// returns its round trip. It ignores a number that is not in flight.
func (c *Control) Answer(number uint16, at time.Time) (roundTrip time.Duration, ok bool) {
	n := slices.IndexFunc(c.inFlight, func(p ping) bool { return p.number == number })
	if n < 0 {
		return 0, false
	}
	a := answer{ping: c.inFlight[n], at: at}
	a.firstAt = c.inFlight[0].firstAt
	for _, covered := range c.inFlight[:n] {
		a.bytes, a.bulk = a.bytes+covered.bytes, a.bulk+covered.bulk
	}
	c.inFlight = slices.Delete(c.inFlight, 0, n+1)
	roundTrip = max(at.Sub(a.sentAt), 0)
	a.late = c.delay.observe(roundTrip, a.light, a.alone)
	// A snapshot that takes its whole interval leaves no queue behind it.
	c.window.arrived(a.bulk, a.late, bulkQueue+max(min(c.interval, bulkQueue), 2*c.delay.usual), c.delay.least, a.sentAt)
	c.followBackup(&a)
	c.measureDelivery(&a)
	c.last = a
	c.replay()
	return roundTrip, true
}

func (c *Control) followBackup(a *answer) {
	if a.late <= c.delay.onTime() {
		if !c.backup.narrow && c.backup.latest > 0 {
			c.delay.forgive(c.backup.latest, a.at)
		}
		c.backup.reset()
		return
	}
	if a.alone && a.bytes == 0 {
		// The link was empty, so this is a new stall, and no sign that the last was a queue.
		c.backup.reset()
		c.backup.add(stretch{busy: a.late, growth: a.late}, a.late)
		return
	}
	busy := min(a.at.Sub(c.last.at), a.at.Sub(a.firstAt)-c.delay.least)
	s := stretch{bytes: a.bytes, busy: max(busy, 0), growth: a.late - c.last.late}
	c.backup.add(s, a.late)
	if c.last.alone && s.growth > leastPatience+2*c.delay.jitter {
		c.backup.add(s, a.late) // a stall would hardly begin between two pings that left together
	}
}

// measureDelivery raises the capacity to what the link has been seen to carry. Answers
// that come in a bunch prove no more than the rate at which their pings were sent.
func (c *Control) measureDelivery(a *answer) {
	from := &c.spanStart
	if a.at.Sub(from.at) < deliverySpan {
		return
	}
	span := max(a.at.Sub(from.at), a.sentAt.Sub(from.sentAt))
	c.link.rate = max(c.link.rate, float64(a.total-from.total)/span.Seconds())
	c.spanStart = *a
}

// replay works out the link's queue afresh, from the last answer and what has been sent since.
func (c *Control) replay() {
	if !c.link.bounded() {
		return
	}
	c.link.emptyAt = c.last.at.Add(-c.delay.least - c.delay.usual)
	for n := range c.inFlight {
		c.link.add(c.inFlight[n].firstAt, c.inFlight[n].bytes)
	}
	c.link.add(c.next.firstAt, c.next.bytes)
}

// Arrived returns the tick of the last snapshot that is known to have reached the client's
// machine on this connection, or minus infinity, and the time that all those cover.
func (c *Control) Arrived() (tick float64, covered time.Duration) { return c.last.tick, c.last.covered }
