package ws

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// clientFrame returns a masked frame with the given first byte.
func clientFrame(first byte, payload string) []byte {
	frame := appendFrame(nil, Packet{Data: []byte(payload)})
	frame = frame[:len(frame)-len(payload)]
	frame[0], frame[1] = first, frame[1]|maskedBit
	mask := []byte{0x12, 0x34, 0x56, 0x78}
	frame = append(frame, mask...)
	for i := range len(payload) {
		frame = append(frame, payload[i]^mask[i%4])
	}
	return frame
}

func closeFrame(code int, reason string) []byte {
	return clientFrame(0x88, string(binary.BigEndian.AppendUint16(nil, uint16(code)))+reason)
}

// parse feeds a stream to a parser in pieces, and describes what comes out.
func parse(p *parser, stream []byte, piece int) (got []string) {
	for len(stream) > 0 {
		n := copy(p.space(), stream[:min(piece, len(stream))])
		p.filled(n)
		stream = stream[n:]
		for {
			packet, ok, fault := p.next()
			if fault != nil && fault.Code == CodeTooLarge {
				got = append(got, "too large")
			} else if fault != nil {
				return append(got, "malformed")
			} else if packet.Type == Close {
				return append(got, fmt.Sprintf("close %d %s", packet.Code, packet.Data))
			} else if ok {
				got = append(got, fmt.Sprintf("%d %s", opcodes[packet.Type], packet.Data))
			} else {
				break
			}
		}
	}
	return got
}

// replay is a response, and the connection behind it, that plays a client's bytes.
type replay struct {
	http.ResponseWriter
	net.Conn
	stream io.Reader
}

func (r replay) Read(data []byte) (int, error)  { return r.stream.Read(data) }
func (replay) Write(data []byte) (int, error)   { return len(data), nil }
func (replay) SetDeadline(time.Time) error      { return nil }
func (replay) SetWriteDeadline(time.Time) error { return nil }
func (r replay) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return r, bufio.NewReadWriter(bufio.NewReader(r), bufio.NewWriter(r)), nil
}

// parseWithGorilla is the plain definition of parse, with no limit.
func parseWithGorilla(t *testing.T, stream []byte) (got []string) {
	request := httptest.NewRequest(http.MethodGet, "/", nil)
	request.Header = http.Header{
		"Connection": {"upgrade"}, "Upgrade": {"websocket"},
		"Sec-Websocket-Version": {"13"}, "Sec-Websocket-Key": {strings.Repeat("A", 22) + "=="},
	}
	conn, err := new(websocket.Upgrader).Upgrade(replay{stream: bytes.NewReader(stream)}, request, nil)
	if err != nil {
		t.Fatal(err)
	}
	note := func(opcode int) func(string) error {
		return func(data string) error {
			got = append(got, fmt.Sprintf("%d %s", opcode, data))
			return nil
		}
	}
	conn.SetPingHandler(note(websocket.PingMessage))
	conn.SetPongHandler(note(websocket.PongMessage))
	for {
		opcode, data, err := conn.ReadMessage()
		closed, isClose := errors.AsType[*websocket.CloseError](err)
		switch {
		case err == nil:
			_ = note(opcode)(string(data))
		case isClose && closed.Code != CodeBroken:
			return append(got, fmt.Sprintf("close %d %s", closed.Code, closed.Text))
		case isClose || errors.Is(err, io.EOF):
			return got
		default:
			return append(got, "malformed")
		}
	}
}

func agreeWithGorilla(t *testing.T, stream []byte, piece int) {
	t.Helper()
	got, want := parse(&parser{limit: 1 << 20}, stream, piece), parseWithGorilla(t, stream)
	// gorilla has no limit here, and waits for the rest of such a message.
	if i := slices.Index(got, "too large"); i >= 0 {
		got, want = got[:i], want[:min(i, len(want))]
	}
	// It also refuses a length with its top bit set before it has read the mask.
	if endsMalformed := len(want) == len(got)+1 && want[len(got)] == "malformed"; endsMalformed {
		got = parse(&parser{limit: 1 << 20}, append(slices.Clip(stream), 0, 0, 0, 0), piece)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("in pieces of %d, %.60x gave %.40q, and gorilla %.40q", piece, stream, got, want)
	}
}

// frames has frames of every kind, good and bad.
func frames() [][]byte {
	all := [][]byte{
		clientFrame(0x88, ""), clientFrame(0x88, "x"), closeFrame(1000, "\xff"),
		{0x81, 0x01, 'x'}, // not masked
		{0x82, 0xff, 0x80, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4}, // a length of 2^63
	}
	for _, code := range []int{0, 999, 1000, 1003, 1004, 1005, 1006, 1007, 1013, 1014, 1015, 2999, 3000, 4999, 5000} {
		all = append(all, closeFrame(code, "why"))
	}
	for first := range 256 {
		all = append(all, clientFrame(byte(first), "payload!!"))
	}
	for _, size := range []int{0, 125, 126, 65535, 65536} {
		all = append(all, clientFrame(0x82, strings.Repeat("m", size)), clientFrame(0x89, strings.Repeat("p", size)))
	}
	return all
}

func TestTheParserTakesEachFrameAsGorillaDoes(t *testing.T) {
	for _, before := range [][]byte{nil, clientFrame(0x01, "a first fragment")} {
		for _, frame := range frames() {
			for _, piece := range []int{1, 1 << 20} {
				agreeWithGorilla(t, slices.Concat(before, frame, clientFrame(0x80, "a last fragment")), piece)
			}
		}
	}
}

func TestTheParserTakesAStreamAsGorillaDoesHoweverItIsCut(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var stream []byte
		for range 10 {
			for first := byte(1 + dice.IntN(2)); ; first = continuation {
				first |= byte(dice.IntN(2)) * finalBit
				stream = append(stream, clientFrame(first, strings.Repeat("abc", dice.IntN(1<<dice.IntN(11))))...)
				if dice.IntN(4) == 0 {
					stream = append(stream, clientFrame(0x89+byte(dice.IntN(2)), "between")...)
				}
				if first&finalBit != 0 {
					break
				}
			}
		}
		agreeWithGorilla(t, stream, 1+dice.IntN(300))
	}
}

func FuzzParser(f *testing.F) {
	for _, frame := range frames()[:40] {
		f.Add(slices.Concat(clientFrame(0x01, "first"), clientFrame(0x80, "last"), frame), uint8(3))
	}
	f.Fuzz(func(t *testing.T, stream []byte, piece uint8) { agreeWithGorilla(t, stream, 1+int(piece)) })
}

func TestAMessageOverTheLimitIsReportedOnceAndCostsNoMemory(t *testing.T) {
	ten, huge := "0123456789", strings.Repeat("x", 100_000)
	stream := slices.Concat(
		clientFrame(0x81, ten),
		clientFrame(0x81, ten+"x"),
		clientFrame(0x01, ten[:5]), clientFrame(0x80, ten[5:]),
		clientFrame(0x01, ten), clientFrame(0x00, "x"), clientFrame(0x89, "ping"), clientFrame(0x00, huge), clientFrame(0x80, ""),
		clientFrame(0x81, "after"),
	)
	want := []string{"1 " + ten, "too large", "1 " + ten, "too large", "9 ping", "1 after"}
	for _, piece := range []int{1, 7, 1 << 20} {
		p := &parser{limit: len(ten)}
		if got := parse(p, stream, piece); !slices.Equal(got, want) || cap(p.buffer) > 4*leastSpace {
			t.Errorf("in pieces of %d it gave %.40q, with a buffer of %d", piece, got, cap(p.buffer))
		}
	}
}

func TestALengthThatIsOnlyClaimedCostsNoMemory(t *testing.T) {
	p := &parser{limit: 1 << 20}
	parse(p, clientFrame(0x82, strings.Repeat("x", 1<<20))[:20], 1)
	if size := cap(p.space()); size > 4*leastSpace {
		t.Errorf("the buffer has %d bytes", size)
	}
}
