package send

import "github.com/driftless/driftless/internal/wire"

const (
	// smallPayload is the size up to which a payload is not worth splitting, in bytes.
	smallPayload = 256
	// passingPayload is the size up to which one goes whole while another is going in parts.
	passingPayload = 2 << 10
	// mostUnclaimed is for how many snapshots a whole payload waits for its record, before
	// another may take its place. Its entity may have left the client's sight.
	mostUnclaimed = 40
)

// transfer is the one payload that is going to a client in parts.
type transfer struct {
	payload   []byte
	sent      int
	unclaimed int
}

func (t *transfer) of(payload []byte) bool {
	return len(payload) > 0 && len(t.payload) > 0 && &t.payload[0] == &payload[0]
}

// advance writes the next part, of up to room bytes.
func (t *transfer) advance(f *wire.Frame, room int) {
	if size := min(room, len(t.payload)-t.sent); size > 0 {
		f.Part(t.sent, t.payload[t.sent:][:size])
		t.sent += size
	}
}

// age comes once for each snapshot.
func (t *transfer) age() {
	if t.payload != nil && t.sent == len(t.payload) {
		t.unclaimed++
	}
}

// ready reports whether the record of a payload can be written now, given room for some
// bytes. If not, it writes what it can of the payload.
func (t *transfer) ready(f *wire.Frame, payload []byte, room int) bool {
	switch {
	case t.of(payload):
	case len(payload) <= max(room, smallPayload):
		return true
	case t.payload != nil && t.unclaimed < mostUnclaimed:
		return len(payload) <= passingPayload
	default:
		*t = transfer{payload: payload}
	}
	t.advance(f, room)
	return t.sent == len(payload)
}

// claim comes just before a payload's record, and returns what to write in that.
func (t *transfer) claim(f *wire.Frame, payload []byte) []byte {
	if !t.of(payload) {
		return payload
	}
	t.advance(f, len(payload))
	f.UseParts(len(payload))
	*t = transfer{}
	return nil
}
