package main

import (
	"bufio"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// explainRefusals wraps a server's websocket handler, so that a page can learn why it
// was refused: a browser hides the HTTP status of a failed handshake. If a request from
// the server's own origin has the query key "explain", its refusal comes as a websocket
// that closes at once, with 4000 plus the status as its code, and the sentence as its
// reason. The page learns only what any other client would read in the response.
func explainRefusals(server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !r.URL.Query().Has("explain") {
			server.ServeHTTP(w, r)
			return
		}
		held := &heldRefusal{ResponseWriter: w}
		server.ServeHTTP(held, r)
		if held.status != 0 {
			held.explain(r)
		}
	})
}

const (
	refusalCodeBase = 4000
	maxCloseReason  = 123 // bytes, by RFC 6455
)

// heldRefusal keeps back an error response, and lets any other through.
type heldRefusal struct {
	http.ResponseWriter
	status   int // 0 unless the response is an error
	sentence strings.Builder
}

func (h *heldRefusal) WriteHeader(status int) {
	if status < http.StatusBadRequest {
		h.ResponseWriter.WriteHeader(status)
		return
	}
	h.status = status
}

func (h *heldRefusal) Write(body []byte) (int, error) {
	if h.status == 0 {
		return h.ResponseWriter.Write(body)
	}
	return h.sentence.Write(body)
}

func (h *heldRefusal) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return http.NewResponseController(h.ResponseWriter).Hijack()
}

// explain sends the refusal as a websocket's close. It waits for no answer, so a
// refused client holds nothing open.
func (h *heldRefusal) explain(r *http.Request) {
	sentence := strings.TrimSpace(h.sentence.String())
	upgrader := websocket.Upgrader{
		Subprotocols: websocket.Subprotocols(r), // a browser drops a handshake that chooses none of them
		// Another origin, or a request for no websocket, gets the refusal as it was.
		Error: func(w http.ResponseWriter, _ *http.Request, _ int, _ error) { http.Error(w, sentence, h.status) },
	}
	socket, err := upgrader.Upgrade(h.ResponseWriter, r, nil)
	if err != nil {
		return
	}
	defer socket.Close()
	reason := strings.ToValidUTF8(sentence[:min(len(sentence), maxCloseReason)], "")
	// If this fails the client has gone, and there is nobody to tell.
	_ = socket.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(refusalCodeBase+h.status, reason), time.Now().Add(time.Second))
}
