package mesh_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/netsync"
)

const session = "a secret of some length"

// handmade is a client that speaks JSON lines, and follows nothing by itself.
type handmade struct {
	mutex sync.Mutex
	conn  *websocket.Conn
	// status is that of a refusal or a close.
	status   int
	welcomed bool
	ticket   string
}

// dialByHand returns once the client has been welcomed or turned away.
func (b *border) dialByHand(region int, query url.Values) *handmade {
	h := &handmade{}
	go h.run(b.network, "ws://"+hostNames[region]+"/ws?"+query.Encode(), query.Get("features"))
	b.playUntil("an answer", func() bool { return h.read().welcomed || h.read().status != 0 })
	return h
}

func (h *handmade) run(n *network, address, features string) {
	conn, response, err := (&websocket.Dialer{NetDialContext: n.dial}).Dial(address, nil)
	if err != nil {
		h.change(func() { h.status = response.StatusCode })
		return
	}
	defer conn.Close()
	_ = conn.WriteJSON(map[string]any{"type": "playback", "features": strings.Fields(features)}) // if it fails, so does the read
	for {
		_, text, err := conn.ReadMessage()
		if err != nil {
			closed := &websocket.CloseError{Code: websocket.CloseAbnormalClosure}
			errors.As(err, &closed)
			h.change(func() { h.status = closed.Code })
			return
		}
		for line := range strings.Lines(string(text)) {
			var said struct{ Type, Step, Ticket string }
			check(json.Unmarshal([]byte(line), &said))
			h.change(func() {
				h.conn, h.welcomed = conn, h.welcomed || said.Type == "welcome"
				if said.Step == "go" {
					h.ticket = said.Ticket
				}
			})
		}
	}
}

func (h *handmade) change(f func()) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	f()
}

func (h *handmade) read() *handmade {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return &handmade{conn: h.conn, status: h.status, welcomed: h.welcomed, ticket: h.ticket}
}

// ticketed returns a border, and the query with which its one client may visit the east.
func ticketed(t *testing.T) (*border, url.Values) {
	b := newBorder(t, links["near"])
	b.seat = func(n *node, peer *netsync.Peer) {
		e, _ := n.place(vec{5, 0, 0})
		delete(n.orbits, e)
		check(n.worker.Server().SetOwner(e, peer))
	}
	query := url.Values{"session": {session}, "token": {"ann"}, "features": {"moves"}}
	client := b.dialByHand(0, query)
	b.playUntil("a ticket", func() bool { return client.read().ticket != "" })
	query.Set("ticket", client.read().ticket)
	return b, query
}

func TestATicketIsForOneClientAtOneWorkerOnce(t *testing.T) {
	b, query := ticketed(t)
	body, signature, _ := strings.Cut(query.Get("ticket"), ".")
	for _, change := range [][2]string{
		{"session", "another secret of some length"}, {"token", "bob"}, {"ticket", body + "A." + signature}, {"ticket", body}, {"ticket", "."},
	} {
		other := must(url.ParseQuery(query.Encode()))
		other.Set(change[0], change[1])
		if b.dialByHand(1, other).read().status != http.StatusForbidden {
			t.Errorf("with the %s %q it is not refused", change[0], change[1])
		}
	}
	if b.dialByHand(0, query).read().status != http.StatusForbidden {
		t.Error("the worker that gave the ticket takes it")
	}

	visitor := b.dialByHand(1, query)
	if !visitor.read().welcomed {
		t.Fatalf("its own ticket is refused with %d", visitor.read().status)
	}
	check(visitor.read().conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, "")))
	b.play(5)
	if again := b.dialByHand(1, query).read(); again.welcomed || again.status != websocket.ClosePolicyViolation {
		t.Errorf("a second use gives %d", again.status)
	}
	if len(b.mail) != 1 {
		t.Errorf("the games have heard of visitors: %v", b.mail)
	}
}

func TestATicketGrowsOld(t *testing.T) {
	b, query := ticketed(t)
	b.play(6 * tickRate)
	if late := b.dialByHand(1, query).read(); late.welcomed || late.status != websocket.ClosePolicyViolation {
		t.Errorf("after 6 s it gives %d", late.status)
	}
}

func TestAClientThatCannotMoveIsNotAsked(t *testing.T) {
	b, _ := ticketed(t)
	released := b.dialByHand(0, url.Values{"session": {"another secret of some length"}})
	b.play(3 * tickRate)
	if now := released.read(); now.ticket != "" || now.status != 0 || len(b.letters(netsync.Departed)) != 0 {
		t.Errorf("it has the ticket %q, and the status %d", now.ticket, now.status)
	}
}
