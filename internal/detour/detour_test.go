package detour

import (
	"encoding/binary"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/ws"
)

// rig is a detour whose other end has switched, and writes its pieces by hand.
type rig struct {
	*Detour
	line  ws.Line
	now   time.Time
	alarm time.Time
	// room is how many more messages the line takes.
	room int
	got  []string
}

func newRig(room int) *rig {
	r := &rig{room: room, now: time.Unix(0, 0)}
	r.line.Init(r)
	r.Detour = start(Config{Line: &r.line, MessageSize: 500, Now: func() time.Time { return r.now }, Alarm: func(at time.Time) { r.alarm = at }})
	r.line.Put(ws.Packet{}, r.now)
	return r
}

func (r *rig) Receive(p ws.Packet, _ time.Time) bool {
	if r.room == 0 {
		return false
	}
	r.room--
	r.got = append(r.got, string(p.Data))
	return true
}

// piece has one whole record, in the brief format.
func piece(number int, kind ws.Type, payload string) []byte {
	data := binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(nil, uint16(number%8192)), uint16(number))
	return append(binary.AppendUvarint(data, uint64(len(payload))<<2|uint64(kind)), payload...)
}

func TestWhatALineHasNoRoomForIsOfferedAgainAndHoldsTheWebsocketBack(t *testing.T) {
	r := newRig(1)
	r.Arrive(piece(0, ws.Binary, "a"), r.now)
	r.Arrive(piece(1, ws.Text, "b"), r.now)
	third := ws.Packet{Data: piece(2, ws.Binary, "c")}
	if r.line.Put(third, r.now) || r.alarm.Sub(r.now) != retryEvery*time.Millisecond {
		t.Fatalf("it takes more, or does not try again: its alarm is in %v", r.alarm.Sub(r.now))
	}
	r.room, r.now = 10, r.alarm
	r.Wake()
	if !r.line.Put(third, r.now) || strings.Join(r.got, "") != "abc" {
		t.Errorf("the line has %q", r.got)
	}
}

func TestABadRecordClosesTheLine(t *testing.T) {
	for code, data := range map[int][]byte{
		ws.CodeTooLarge: piece(0, ws.Binary, strings.Repeat("x", 501)), ws.CodeMalformed: piece(0, ws.Ping, strings.Repeat("x", maxControl+1)),
	} {
		r := newRig(10)
		r.Arrive(data, r.now)
		if r.line.Closed() == nil || r.line.Closed().Code != code || len(r.got) != 0 {
			t.Errorf("it has closed with %v, want %d", r.line.Closed(), code)
		}
	}
}

func TestAnEndThatDoesNotReadItsWebsocketIsClosed(t *testing.T) {
	r := newRig(-1)
	for number := 0; r.line.Closed() == nil && number < 3*maxWaiting; number++ {
		r.now = r.now.Add(time.Second)
		r.Arrive(piece(number, ws.Binary, "x"), r.now)
	}
	if r.line.Closed() == nil || r.Waiting() > maxWaiting+1 {
		t.Errorf("%d packets wait, and it has closed with %v", r.Waiting(), r.line.Closed())
	}
}
