package load

import (
	"context"
	"encoding/binary"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// EchoResult is how a bare gorilla/websocket server does with a run's traffic.
// It answers each client's message at once with one the size of a snapshot,
// and neither end encodes or decodes anything, so it shows what sockets cost.
type EchoResult struct {
	OK             bool       `json:"ok"`
	Clients        int        `json:"clients"`
	BytesUp        int        `json:"up_bytes"`
	BytesDown      int        `json:"down_bytes"`
	LatencyP50     float64    `json:"latency_p50_ms"`
	LatencyP99     float64    `json:"latency_p99_ms"`
	LatencyMax     float64    `json:"latency_max_ms"`
	DroppedClients int        `json:"dropped_clients"`
	Cores          float64    `json:"cpu_cores,omitempty"`
	Ramp           []RampStep `json:"ramp,omitempty"`
	Ceiling        int        `json:"ceiling,omitempty"`
}

// stampSize is the part of a message that says when it was due to be sent.
const stampSize = 8

// Echo repeats the traffic of a finished run on an echo server in this process.
func Echo(ctx context.Context, s *Scenario, like *Result) (*EchoResult, error) {
	result := &EchoResult{
		Clients: s.Clients,
		BytesUp: max(int(like.BytesUp/s.SendRate+0.5), stampSize), BytesDown: max(int(like.BytesDown/s.SendRate+0.5), stampSize),
	}
	var handlers sync.WaitGroup
	defer handlers.Wait()
	site, err := openSite(echoHandler(result.BytesDown, &handlers))
	if err != nil {
		return nil, err
	}
	defer site.close()

	f := &fleet{run: newRun(s)}
	f.dial = func(ctx context.Context, n int) (socket, error) {
		conn, _, err := s.Link.Dialer(s.Seed*MaxClients+uint64(n)).DialContext(ctx, site.url, nil)
		return &echoSocket{f, n, conn, make([]byte, result.BytesUp), make([]byte, result.BytesDown)}, err
	}
	defer f.stop()
	if err := f.launch(ctx, s.Clients); err != nil {
		return nil, err
	}
	f.settledMemory(ctx)
	before := processorTime()
	counted := f.count(ctx)
	result.Cores = ratio((processorTime() - before).Seconds(), counted)
	result.LatencyP50, result.LatencyP99, result.LatencyMax = f.latency.spread()
	result.DroppedClients = int(f.dropped.Load())
	result.OK = result.LatencyMax > 0 && s.deliveryChecks(result.LatencyP99, result.DroppedClients).ok()
	return result, nil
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
	fleet   *fleet
	index   int
	conn    *websocket.Conn
	out, in []byte
}

func (e *echoSocket) send(step int64) error {
	binary.LittleEndian.PutUint64(e.out, uint64(e.fleet.due(e.index, step)))
	return e.conn.WriteMessage(websocket.BinaryMessage, e.out)
}

func (e *echoSocket) receive() error {
	err := readInto(e.conn, e.in)
	if err == nil && e.fleet.counting() {
		e.fleet.latency.record(e.fleet.now() - time.Duration(binary.LittleEndian.Uint64(e.in)))
	}
	return err
}

func (e *echoSocket) close() { e.conn.Close() }
