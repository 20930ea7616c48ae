package netsync_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

// faultyConn is a client's socket, which the soak breaks in several ways.
type faultyConn struct {
	*net.TCPConn
	stalledUntil atomic.Int64
	abandoned    atomic.Bool
}

func (c *faultyConn) stall(d time.Duration) { c.stalledUntil.Store(time.Now().Add(d).UnixNano()) }

func (c *faultyConn) reset() {
	_ = c.SetLinger(0) // it may have closed already
	c.Close()
}

// abandon breaks the socket for the client and leaves it open for the server, as
// a change of network does. It reports whether that is new.
func (c *faultyConn) abandon() bool { return !c.abandoned.Swap(true) }

func (c *faultyConn) pass(data []byte, through func([]byte) (int, error)) (int, error) {
	time.Sleep(time.Until(time.Unix(0, c.stalledUntil.Load())))
	if c.abandoned.Load() {
		return 0, net.ErrClosed
	}
	return through(data)
}

func (c *faultyConn) Read(data []byte) (int, error)  { return c.pass(data, c.TCPConn.Read) }
func (c *faultyConn) Write(data []byte) (int, error) { return c.pass(data, c.TCPConn.Write) }

func (c *faultyConn) Close() error {
	if c.abandoned.Load() {
		return nil
	}
	return c.TCPConn.Close()
}

// awaitClose answers nothing, and fails unless the server ends the connection.
func (s *soak) awaitClose(what string, conn net.Conn) {
	defer conn.Close()
	began := time.Now()
	for time.Since(began) < 50*time.Second {
		_ = conn.SetReadDeadline(time.Now().Add(time.Second)) // if it fails, so does the read
		if _, err := io.Copy(io.Discard, conn); !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
	}
	s.t.Errorf("the server kept %s open", what)
}

// A pest is bad input. One that is raw comes in place of the handshake, and the
// others after it.
type pest struct {
	raw   bool
	write func(r *rand.Rand, conn io.Writer)
}

func noise(r *rand.Rand, most int) []byte {
	data := make([]byte, 1+r.IntN(most))
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	return data
}

// clientFrame is a websocket frame, whose mask changes nothing.
func clientFrame(first byte, payload []byte) []byte {
	n := len(payload)
	if n < 126 {
		return append([]byte{first, 0x80 | byte(n), 0, 0, 0, 0}, payload...)
	}
	return append([]byte{first, 0x80 | 127, 0, 0, 0, 0, byte(n >> 24), byte(n >> 16), byte(n >> 8), byte(n), 0, 0, 0, 0}, payload...)
}

const finalText, finalBinary, finalPing = 0x81, 0x82, 0x89

func sends(data func(*rand.Rand) []byte) func(*rand.Rand, io.Writer) {
	return func(r *rand.Rand, conn io.Writer) { _, _ = conn.Write(data(r)) } // the server may hang up first
}

var pests = map[string]pest{
	"noise for a request": {true, sends(func(r *rand.Rand) []byte { return noise(r, 500) })},
	"half a request":      {true, sends(func(*rand.Rand) []byte { return []byte("GET / HTTP/1.1\r\nUpgrade: webs") })},
	"silence":             {false, sends(func(*rand.Rand) []byte { return nil })},
	"noise for frames":    {false, sends(func(r *rand.Rand) []byte { return noise(r, 500) })},
	"half a frame":        {false, sends(func(r *rand.Rand) []byte { return clientFrame(finalBinary, make([]byte, 1000))[:1+r.IntN(900)] })},
	"noise for a message": {false, sends(func(r *rand.Rand) []byte { return clientFrame(finalBinary, noise(r, 40)) })},
	"too large a message": {false, sends(func(*rand.Rand) []byte { return clientFrame(finalText, make([]byte, 300<<10)) })},
	"a flood of pings":    {false, sends(func(*rand.Rand) []byte { return bytes.Repeat(clientFrame(finalPing, nil), 2000) })},
	"a flood of events": {false, sends(func(*rand.Rand) []byte {
		return bytes.Repeat(clientFrame(finalText, []byte(`{"type":"event","world":true,"tick":1,"name":"spam"}`)), 400)
	})},
	"a damaged line": {false, sends(func(r *rand.Rand) []byte {
		line := fmt.Appendf(nil, `{"type":"waypoint","id":%d,"tick":1e9,"pos":[1,2,3],"vars":{"level":1}}`, r.IntN(100))
		line[r.IntN(len(line))] = byte(r.Uint32())
		return clientFrame(finalText, line)
	})},
}

var pestNames = slices.Sorted(maps.Keys(pests))

func (s *soak) pester(name string, seed uint64) {
	r := rand.New(rand.NewPCG(seed, 0))
	var conn net.Conn
	if pests[name].raw {
		conn, _ = net.Dial("tcp", s.address)
	} else if ws, _, err := new(websocket.Dialer).Dial(fmt.Sprintf("ws://%s?session=%016x", s.address, seed), nil); err == nil {
		conn = ws.NetConn()
	}
	if conn != nil {
		pests[name].write(r, conn)
		s.awaitClose(name, conn)
	}
}
