package loadsim

import (
	"context"
	"encoding/binary"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/internal/loadsim/measure"
)

// stampSize is the part of a message that says when it was due to be sent.
const stampSize = 8

// An echo repeats the traffic of a finished run on an echo server in this process.
type echo struct {
	*Run
	site     *Site
	up, down int
	// tally is for the sockets' readers.
	mutex sync.Mutex
	tally measure.Tally
}

func playEcho(ctx context.Context, s *Scenario, stream *Stream, like *measure.Result) (*measure.Echo, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	size := func(perSecond measure.Figure) int { return max(int(perSecond.Value/stream.SendRate+0.5), stampSize) }
	e := &echo{Run: newRun(s), up: size(like.BytesUp), down: size(like.BytesDown)}
	e.stream.Store(stream)
	e.stop = stop
	var handlers sync.WaitGroup
	defer handlers.Wait()
	var err error
	e.site, err = e.OpenSite(echoHandler(e.down, &handlers))
	if err != nil {
		return nil, err
	}
	defer e.site.Close()

	f := &fleet{Run: e.Run, rate: stream.SendRate, join: e.dial}
	f.launch(ctx, s.ownClients())
	e.settledMemory(ctx, f.pass)
	before := processorTime()
	counted := e.count(ctx, f.pass)
	busy := cores(before.Seconds(), processorTime().Seconds(), seconds(counted))
	for _, other := range f.stop() {
		e.tally.Merge(other, 0)
	}
	r := measure.NewResult(&e.tally, s.ownClients(), counted)
	r.Rules = e.deliveryRules()
	r.Judge()
	return &measure.Echo{
		OK: r.OK, Clients: r.Clients, BytesUp: e.up, BytesDown: e.down, DroppedClients: r.DroppedClients, Cores: busy,
		LatencyP50: r.LatencyP50, LatencyP99: r.LatencyP99, LatencyMax: r.LatencyMax,
	}, nil
}

func echoHandler(size int, handlers *sync.WaitGroup) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		handlers.Add(1)
		defer handlers.Done()
		conn, err := new(websocket.Upgrader).Upgrade(w, r, nil)
		if err != nil {
			return
		}
		defer conn.Close()
		answer := make([]byte, size)
		for readInto(conn, answer) == nil {
			if conn.WriteMessage(websocket.BinaryMessage, answer) != nil {
				return
			}
		}
	}
}

// readInto reads a message, or as much of it as fits, with no allocation for it.
func readInto(conn *websocket.Conn, buffer []byte) error {
	_, message, err := conn.NextReader()
	if err != nil {
		return err
	}
	for n := 0; err == nil && len(buffer) > 0; buffer = buffer[n:] {
		n, err = message.Read(buffer)
	}
	return nil // a broken connection shows at the next message
}

type echoSocket struct {
	conn    *websocket.Conn
	out     []byte
	leaving atomic.Bool
	reader  sync.WaitGroup
}

func (e *echo) dial(ctx context.Context, n, _ int, _ *measure.Tally) (member, error) {
	conn, _, err := e.Link.Dialer(e.Seed*MaxClients+uint64(n)).DialContext(ctx, e.site.URL, nil)
	if err != nil {
		return nil, refusal{err}
	}
	socket := &echoSocket{conn: conn, out: make([]byte, e.up)}
	socket.reader.Go(func() { e.keepReading(socket) })
	return socket, nil
}

func (e *echo) keepReading(socket *echoSocket) {
	in := make([]byte, e.down)
	for err := error(nil); err == nil; {
		err = readInto(socket.conn, in)
		now := e.Now()
		elapsed, counting := e.Elapsed(now)
		e.mutex.Lock()
		if err == nil && counting {
			e.tally.Latency.Record(elapsed, now-time.Duration(binary.LittleEndian.Uint64(in)))
		} else if err != nil && !socket.leaving.Load() {
			e.tally.Drop(err)
		}
		e.mutex.Unlock()
	}
}

func (s *echoSocket) step(due time.Duration) {
	binary.LittleEndian.PutUint64(s.out, uint64(due))
	_ = s.conn.WriteMessage(websocket.BinaryMessage, s.out) // its reader will say why it failed
}

func (s *echoSocket) finish() { s.leaving.Store(true) }

func (s *echoSocket) close() {
	s.conn.Close()
	s.reader.Wait()
}
