package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

const (
	timeout    = 10 * time.Second
	maxMessage = 64 << 20
)

// Client is one connection. One goroutine may Read while another Moves.
type Client struct {
	// Config and Welcome are the server's greeting. Welcome.ID is the peer's.
	Config  *wire.Config
	Welcome wire.Message
	// Tally, if set, counts the poses that Read decodes, and visit is not
	// called for them.
	Tally *uint64

	conn    *websocket.Conn
	decoder wire.Decoder
	in      bytes.Buffer
	visit   func(*wire.Message)
	apply   func(*wire.Message) error

	mu sync.Mutex
	// owned is the entity last granted, or 0. unconfirmed is true until Move has
	// acknowledged the grant's epoch.
	owned, epoch uint64
	unconfirmed  bool

	frame wire.Frame
	item  [1]wire.Item
	last  wire.Point
	moved bool
	out   []byte
}

// Dial connects and waits for the welcome. The header and the dialer may be nil.
func Dial(ctx context.Context, url string, header http.Header, dialer *websocket.Dialer) (*Client, error) {
	d := websocket.Dialer{HandshakeTimeout: timeout, ReadBufferSize: 4096, WriteBufferSize: 512}
	if dialer != nil {
		d = *dialer
	}
	d.Subprotocols = []string{wire.BinaryProtocol}
	conn, response, err := d.DialContext(ctx, url, header)
	if errors.Is(err, websocket.ErrBadHandshake) {
		said, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // whatever was read is enough
		return nil, fmt.Errorf("the server answered %d: %q", response.StatusCode, strings.TrimSpace(string(said)))
	} else if err != nil {
		return nil, err
	}
	conn.SetReadLimit(maxMessage)
	c := &Client{conn: conn}
	c.apply = c.handle
	conn.SetPingHandler(c.answerPing)
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer context.AfterFunc(waiting, func() { conn.Close() })()
	_, err = c.Read(nil)
	if err == nil && (c.Config == nil || c.Welcome.Welcome == nil) {
		err = errors.New("the server did not begin with config and welcome")
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("waiting for the welcome: %w", err)
	}
	return c, nil
}

// Read waits for one message, shows each of its lines to visit, which may be
// nil, and returns its size in bytes. It answers pings meanwhile.
func (c *Client) Read(visit func(*wire.Message)) (int, error) {
	frameType, r, err := c.conn.NextReader()
	if err != nil {
		return 0, err
	}
	c.in.Reset()
	if _, err := c.in.ReadFrom(r); err != nil {
		return 0, err
	}
	c.visit = visit
	c.decoder.Tally = c.Tally
	if frameType == websocket.TextMessage {
		return c.in.Len(), c.decoder.Text(c.in.Bytes(), c.apply)
	}
	return c.in.Len(), c.decoder.Binary(c.in.Bytes(), c.apply)
}

// answerPing is gorilla's own handler without its deadline. That costs the
// connection a timer, which the next Move has to take back.
func (c *Client) answerPing(data string) error {
	_ = c.conn.WriteControl(websocket.PongMessage, []byte(data), time.Time{}) // the next read fails too
	return nil
}

func (c *Client) handle(m *wire.Message) error {
	switch {
	case m.Type == wire.TypeConfig && c.Config == nil:
		c.Config = m.Config
	case m.Type == wire.TypeWelcome && c.Welcome.Welcome == nil:
		c.Welcome = *m
	case m.Type == wire.TypeOwn || m.Type == wire.TypeDisown:
		c.mu.Lock()
		if m.Type == wire.TypeOwn {
			c.owned = m.ID
			c.epoch = m.Seq
			c.unconfirmed = true
		} else if c.owned == m.ID {
			c.owned = 0
		}
		c.mu.Unlock()
	}
	if c.visit != nil {
		c.visit(m)
	}
	return nil
}

// Move sends a waypoint for the entity last granted, and returns the size of the
// message. The waypoint's position is absolute, and its tick is on any steady
// timeline. The first unchanged pose is marked as rest. Variables that the server
// has not declared are left out. Move sends nothing if no entity has been granted
// yet, or if nothing has changed.
func (c *Client) Move(w *interp.Waypoint, vars []wire.Var) (int, error) {
	c.mu.Lock()
	id, epoch, unconfirmed := c.owned, c.epoch, c.unconfirmed
	c.unconfirmed = false
	c.mu.Unlock()
	p, err := c.Welcome.Welcome.Precision.Quantise(w, 0, true)
	if id == 0 || err != nil {
		return 0, err
	}
	it := &c.item[0]
	*it = wire.Item{Point: p, HasPose: true, Vars: it.Vars[:0]}
	if c.moved && !unconfirmed && p.SamePose(&c.last) && p.Marks&interp.Teleport == 0 {
		it.Stop()
		it.HasPose = c.last.Marks&interp.Rest == 0
	}
	c.last = it.Point
	c.moved = true
	for index, declared := range c.Config.Vars {
		if i := slices.IndexFunc(vars, func(v wire.Var) bool { return v.Name == declared.Name }); i >= 0 {
			it.Vars = append(it.Vars, wire.Setting{Index: index, Value: wire.Narrow(declared.Kind, vars[i].Value)})
		}
	}
	if !it.HasPose && len(it.Vars) == 0 {
		return 0, nil
	}
	c.frame.Begin(c.out, w.Tick, 0)
	if unconfirmed {
		c.frame.Message(&wire.Message{Type: wire.TypeOwn, ID: id, Seq: epoch})
	}
	c.frame.Keyframe(0, id, "", nil, c.item[:])
	c.out = c.frame.End()
	return len(c.out), c.conn.WriteMessage(websocket.BinaryMessage, c.out)
}

// Close says goodbye, and ends any Read or Move. It may be called from any
// goroutine, and twice.
func (c *Client) Close() error {
	goodbye := websocket.FormatCloseMessage(websocket.CloseNormalClosure, "the client left")
	_ = c.conn.WriteControl(websocket.CloseMessage, goodbye, time.Now().Add(100*time.Millisecond)) // the connection closes either way
	return c.conn.Close()
}
