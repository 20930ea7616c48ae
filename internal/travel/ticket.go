package travel

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"strings"
)

// Ticket lets a client visit a worker.
type Ticket struct {
	// Peer is the client's id, and To the run of the worker.
	Peer, To uint64
	// Until is the last tick at which it can be used. No two tickets of a client have the same.
	Until float64
	// Focus is the entity that the client sees from, and X and Y are where that was.
	Focus uint64
	X, Y  float64
	// Pawns are those that it controls, or the first MaxPawns. It has played their steps' effects itself.
	Pawns []uint64 `json:",omitempty"`
	// SendRate is what the client has asked for.
	SendRate float64 `json:",omitempty"`
}

// MaxPawns keeps a ticket short enough for its line.
const MaxPawns = 24

// Bearer is who may use a ticket. The ticket gives neither away.
type Bearer struct{ Session, Identity string }

// Key is a secret that the workers of a mesh share.
type Key []byte

func (k Key) sign(parts ...string) string {
	text, _ := json.Marshal(parts) // strings cannot fail
	mac := hmac.New(sha256.New, k)
	mac.Write(text)
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// Seal returns a ticket as text for a URL. Its numbers must be finite.
func (k Key) Seal(t *Ticket, bearer Bearer) string {
	plain, _ := json.Marshal(t)
	body := base64.RawURLEncoding.EncodeToString(plain)
	return body + "." + k.signFor(body, bearer)
}

func (k Key) signFor(body string, bearer Bearer) string {
	// JSON would make all bytes that are not UTF-8 the same.
	encode := base64.RawURLEncoding.EncodeToString
	return k.sign("ticket", body, encode([]byte(bearer.Session)), encode([]byte(bearer.Identity)))
}

// Open returns nil unless the text was sealed with the key, for that bearer.
func (k Key) Open(text string, bearer Bearer) *Ticket {
	body, signature, _ := strings.Cut(text, ".")
	if !hmac.Equal([]byte(signature), []byte(k.signFor(body, bearer))) {
		return nil
	}
	var t Ticket
	if plain, err := base64.RawURLEncoding.DecodeString(body); err != nil || json.Unmarshal(plain, &t) != nil {
		return nil
	}
	return &t
}

// Proof returns what shows that the bearer of a ticket has got in with it.
func (k Key) Proof(ticket string) string { return k.sign("proof", ticket) }

// Proves reports whether a proof is a ticket's.
func (k Key) Proves(proof, ticket string) bool {
	return hmac.Equal([]byte(proof), []byte(k.Proof(ticket)))
}
