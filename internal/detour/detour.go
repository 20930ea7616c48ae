package detour

import (
	"errors"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/driftless/driftless/internal/datagram"
	"github.com/driftless/driftless/internal/ws"
)

const (
	// retryEvery is how often a packet is offered to a line that has had no room.
	retryEvery = 20
	// windowMemory is about how many milliseconds the congestion window is averaged over, for the capacity.
	windowMemory = 1000
	// maxWaiting is how many packets may wait for the websocket: far more than a window of pieces and its acks.
	maxWaiting = 4096
	// maxControl is the most bytes of a ping or a pong, as on a websocket.
	maxControl = 125
	// MessageSize is the largest message that a detour puts on a websocket.
	MessageSize = datagram.MaxSize
)

// Path carries datagrams to the other end. None of its methods waits.
type Path interface {
	// Send keeps no part of the datagram.
	Send(data []byte)
	// Window returns the congestion window, in bytes.
	Window() int
	// Close may be called twice, and from any goroutine.
	Close()
}

// Config is what a detour needs of its connection.
type Config struct {
	Line *ws.Line
	// MessageSize bounds a message that arrives, in bytes.
	MessageSize int
	Now         func() time.Time
	// Rate, if set, is the bytes a second beyond which no copies are sent.
	Rate int
	// Meter, if set, is told the size of each datagram that arrives, by one goroutine at a time.
	Meter func(bytes int)
	// Offered, if set, is given the server's offer in place of the line.
	Offered func(Offer)
	// Alarm, if set, is asked to call [Detour.Wake] at a time, in place of any earlier request. The default is a timer.
	Alarm func(at time.Time)
	// Taken and Given, if set, are called for each message that the line has sent, and that it has been given.
	Taken, Given func()
}

// Detour is a line's [ws.Detour]. Any goroutine may call its methods.
type Detour struct {
	config Config
	start  time.Time
	timer  *time.Timer // nil with an Alarm
	path   atomic.Pointer[Path]

	// These let the tick read without the lock.
	trusted                    atomic.Bool
	waiting, dropped, capacity atomic.Int64

	mu       sync.Mutex
	endpoint *datagram.Endpoint
	counted  datagram.Counts
	// stream has the packets for the websocket, and finished says that the close is among them.
	stream   ws.Queue
	finished bool
	// blocked says that the line has had no room for the next record.
	blocked      bool
	now, alarmAt datagram.Millis
	// window is the mean congestion window, as of windowAt.
	window   int
	windowAt datagram.Millis
}

func start(config Config) *Detour {
	d := &Detour{config: config, start: config.Now(), endpoint: datagram.New(config.MessageSize), alarmAt: datagram.Never}
	if config.Alarm == nil {
		d.timer = time.AfterFunc(math.MaxInt64, d.Wake)
	}
	config.Line.SetDetour(d)
	return d
}

// sendFirst puts a text on the websocket, ahead of the line's packets.
func (d *Detour) sendFirst(text []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.stream.Push(ws.Packet{Type: ws.Text, Data: text}, time.Time{})
	d.config.Line.Poke()
}

// Attach has datagrams go by a path, and closes any that they went by before.
func (d *Detour) Attach(path Path) {
	if former := d.path.Swap(&path); former != nil {
		(*former).Close()
	}
	if d.config.Line.Closed() != nil {
		path.Close()
	}
	d.Wake()
}

// Detach is for a path that has ended.
func (d *Detour) Detach(path Path) {
	if current := d.path.Load(); current != nil && *current == path && d.path.CompareAndSwap(current, nil) {
		d.Wake()
	}
}

// Arrive takes a datagram, and keeps no part of it.
func (d *Detour) Arrive(data []byte, at time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.config.Meter != nil {
		d.config.Meter(len(data))
	}
	d.endpoint.Receive(d.advance(at), data, false)
	d.deliver(at)
	d.flush()
}

// Wake does what has become due.
func (d *Detour) Wake() {
	d.mu.Lock()
	defer d.mu.Unlock()
	now := d.config.Now()
	d.advance(now)
	d.alarmAt = datagram.Never
	d.deliver(now)
	d.flush()
}

// Put is that of a [ws.Detour].
func (d *Detour) Put(p ws.Packet, at time.Time) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if p.Type == ws.Text && d.config.Offered != nil {
		if offer, ok := readOffer(p.Data); ok {
			d.config.Offered(offer)
			return true
		}
	}
	if p.Type != ws.Binary || !d.endpoint.Takes(p.Data) {
		return d.give(p, at)
	}
	d.advance(at)
	defer d.flush()
	d.deliver(at)
	if d.blocked {
		return false
	}
	d.endpoint.Receive(d.now, p.Data, true)
	d.deliver(at)
	return true
}

// Take is that of a [ws.Detour].
func (d *Detour) Take() (ws.Packet, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.endpoint.Numbered() {
		d.number()
	} else if d.stream.Len() == 0 {
		p, ok := d.take()
		d.finished = d.finished || p.Type == ws.Close
		return p, ok
	}
	p, _, ok := d.stream.Pop()
	d.publish()
	return p, ok
}

// number gives the endpoint all that the line has to send.
func (d *Detour) number() {
	written := false
	for p, ok := d.take(); ok; p, ok = d.take() {
		if p.Type == ws.Close {
			d.endpoint.Finish(d.now, (*output)(d))
			d.stream.Push(p, time.Time{})
			d.finished = true
			return
		}
		d.endpoint.Write(datagram.Record{Type: uint8(p.Type), Data: p.Data})
		written = true
	}
	if written {
		d.advance(d.config.Now())
		d.flush()
	}
}

// Waiting is that of a [ws.Detour].
func (d *Detour) Waiting() int { return int(d.waiting.Load()) }

// Closed is that of a [ws.Detour].
func (d *Detour) Closed() {
	if d.timer != nil {
		d.timer.Stop()
	}
	if path := d.path.Load(); path != nil {
		(*path).Close()
	}
}

// Trusted reports whether packets go in datagrams now. Like the methods below, it works on nil, and never waits.
func (d *Detour) Trusted() bool { return d != nil && d.trusted.Load() }

// Dropped returns how many bad datagrams have come since the last call.
func (d *Detour) Dropped() uint64 {
	if d == nil {
		return 0
	}
	return uint64(d.dropped.Swap(0))
}

// Capacity returns the bytes a second that congestion control leaves on a lossy link, or 0 for no bound.
func (d *Detour) Capacity() float64 {
	if d == nil {
		return 0
	}
	return float64(d.capacity.Load())
}

// The methods below are called under the lock.

func (d *Detour) take() (ws.Packet, bool) {
	p, ok := d.config.Line.TakeOwn()
	if ok && p.IsMessage() && d.config.Taken != nil {
		d.config.Taken()
	}
	return p, ok
}

func (d *Detour) give(p ws.Packet, at time.Time) bool {
	ok := d.config.Line.PutOwn(p, at)
	if ok && p.IsMessage() && d.config.Given != nil {
		d.config.Given()
	}
	return ok
}

// advance never lets the clock go back, as the times of two goroutines may.
func (d *Detour) advance(to time.Time) datagram.Millis {
	d.now = max(d.now, datagram.Millis(to.Sub(d.start)/time.Millisecond))
	return d.now
}

// deliver gives the line the records that have come, for as long as it has room.
func (d *Detour) deliver(at time.Time) {
	line := d.config.Line
	for d.blocked = false; !d.blocked; {
		r, ok, err := d.endpoint.Peek()
		if errors.Is(err, datagram.ErrTooLarge) {
			line.Close(ws.CodeTooLarge, ws.TooLarge(d.config.MessageSize))
		} else if err != nil {
			line.Close(ws.CodeMalformed, err.Error())
		}
		if !ok {
			return
		}
		p := ws.Packet{Type: ws.Type(r.Type), Data: r.Data}
		if !p.IsMessage() && len(p.Data) > maxControl {
			line.Close(ws.CodeMalformed, "a ping or a pong has more than 125 bytes")
		}
		d.blocked = !d.give(p, at)
		if !d.blocked {
			d.endpoint.Pop()
		}
	}
}

func (d *Detour) flush() {
	if d.finished {
		return
	}
	route := datagram.Route{Rate: d.config.Rate}
	if path := d.path.Load(); path != nil {
		route.Window = (*path).Window()
		d.averageWindow(route.Window)
	}
	d.endpoint.Flush(d.now, route, (*output)(d))
	d.publish()
	if d.stream.Len() > maxWaiting {
		d.config.Line.Close(ws.CodeBroken, "the other end does not read its websocket")
	}
	due := d.endpoint.Due()
	if d.blocked {
		due = min(due, d.now+retryEvery)
	}
	if due < d.alarmAt && d.config.Line.Closed() == nil {
		d.setAlarm(due)
	}
}

func (d *Detour) averageWindow(window int) {
	weight := int(min(d.now-d.windowAt, windowMemory))
	if d.window == 0 {
		weight = windowMemory
	}
	d.window, d.windowAt = d.window+(window-d.window)*weight/windowMemory, d.now
}

func (d *Detour) setAlarm(due datagram.Millis) {
	d.alarmAt = due
	at := d.start.Add(time.Duration(due) * time.Millisecond)
	if d.timer != nil {
		d.timer.Reset(at.Sub(d.config.Now()))
	} else {
		d.config.Alarm(at)
	}
}

// publish brings up to date what is read without the lock.
func (d *Detour) publish() {
	e := d.endpoint
	d.config.Line.Count(e.ExtraSent-d.counted.ExtraSent, e.ExtraReceived-d.counted.ExtraReceived)
	d.dropped.Add(int64(e.Dropped - d.counted.Dropped))
	d.counted = e.Counts
	d.trusted.Store(e.Trusted())
	d.capacity.Store(int64(e.Capacity(d.window)))
	d.waiting.Store(int64(d.stream.Len() + e.Backlog()))
}

// output is a detour as its endpoint's [datagram.Output].
type output Detour

func (o *output) Datagram(data []byte) {
	if path := o.path.Load(); path != nil {
		(*path).Send(data)
	}
}

func (o *output) Stream(data []byte) {
	o.stream.Push(ws.Packet{Type: ws.Binary, Data: data}, time.Time{})
	o.config.Line.Poke()
}
