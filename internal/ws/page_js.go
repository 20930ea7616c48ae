package ws

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"syscall/js"
	"time"

	"github.com/gorilla/websocket"
)

const (
	// A page cannot stop reading its socket. Past this many unread messages, or
	// bytes, the connection breaks instead.
	maxUnread, maxUnreadBytes = 1024, 64 << 20
	// maxBuffered is how many bytes may wait in the browser before a write does.
	maxBuffered = 64 << 10
	// A browser says nothing as its buffer drains, so a write looks this often.
	drainPoll = 10 * time.Millisecond
	// A page may close only with 1000, which leaves for good, or a private code.
	codeLeft, codeResuming = 1000, 4999
)

// pageConn is the page's WebSocket as a [Conn]. JavaScript calls its listeners,
// so they never block.
type pageConn struct {
	socket js.Value
	// removeListeners has a function for each listener.
	removeListeners []func()

	opened      chan struct{}
	unread      chan pageMessage
	unreadBytes atomic.Int64
	deadline    time.Time

	// life ends with the connection, and its cause says why.
	life    context.Context
	end     context.CancelCauseFunc
	closing sync.Once
}

type pageMessage struct {
	opcode int
	data   []byte
}

// DialPage opens a WebSocket of the page's.
func DialPage(ctx context.Context, address, subprotocol string) (Conn, error) {
	socket, err := newWebSocket(address, subprotocol)
	if err != nil {
		return nil, err
	}
	socket.Set("binaryType", "arraybuffer")
	c := &pageConn{socket: socket, opened: make(chan struct{}), unread: make(chan pageMessage, maxUnread)}
	c.life, c.end = context.WithCancelCause(context.Background())
	c.listen(socket, "open", func(js.Value) { close(c.opened) })
	c.listen(socket, "message", c.onMessage)
	c.listen(socket, "error", func(js.Value) { c.end(errors.New("the page's WebSocket failed")) })
	c.listen(socket, "close", func(event js.Value) {
		c.end(&websocket.CloseError{Code: event.Get("code").Int(), Text: event.Get("reason").String()})
	})
	if js.Global().Get("addEventListener").Truthy() {
		c.listen(js.Global(), "pagehide", c.onPageHide)
	}
	select {
	case <-c.opened:
		return c, nil
	case <-c.life.Done():
		err = errors.New("the server is down or has refused: a browser does not say which")
	case <-ctx.Done():
		err = ctx.Err()
	}
	c.Close()
	return nil, err
}

// newWebSocket returns what the constructor throws, as it does for ws:// in a secure page.
func newWebSocket(address, subprotocol string) (socket js.Value, err error) {
	class := js.Global().Get("WebSocket")
	if !class.Truthy() {
		return socket, errors.New("there is no global WebSocket: run in a browser, or set one")
	}
	defer func() {
		switch thrown := recover().(type) {
		case nil:
		case js.Error:
			// The message may quote the address, whose query has secrets.
			err = errors.New(strings.ReplaceAll(thrown.Error(), address, "the address"))
		default:
			panic(thrown)
		}
	}()
	return class.New(address, subprotocol), nil
}

func (c *pageConn) listen(target js.Value, event string, handle func(event js.Value)) {
	listener := js.FuncOf(func(_ js.Value, args []js.Value) any {
		handle(args[0])
		return nil
	})
	target.Call("addEventListener", event, listener)
	c.removeListeners = append(c.removeListeners, func() {
		target.Call("removeEventListener", event, listener)
		listener.Release()
	})
}

func (c *pageConn) onMessage(event js.Value) {
	if c.life.Err() != nil {
		return // one has been dropped, so none after it may be read
	}
	if len(c.unread) == maxUnread || c.unreadBytes.Load() > maxUnreadBytes {
		c.end(errors.New("too many messages are unread"))
		c.Close()
		return
	}
	var m pageMessage
	if data := event.Get("data"); data.Type() == js.TypeString {
		m = pageMessage{websocket.TextMessage, []byte(data.String())}
	} else {
		array := js.Global().Get("Uint8Array").New(data)
		m = pageMessage{websocket.BinaryMessage, make([]byte, array.Length())}
		js.CopyBytesToGo(m.data, array)
	}
	c.unreadBytes.Add(int64(len(m.data)))
	c.unread <- m
}

// onPageHide leaves for good, unless the browser keeps the page for its Back button.
func (c *pageConn) onPageHide(event js.Value) {
	if !event.Get("persisted").Truthy() {
		c.socket.Call("close", codeLeft)
	}
}

func (c *pageConn) SetReadDeadline(t time.Time) error {
	c.deadline = t
	return nil
}

// NextReader returns every message that has come before it returns an error.
func (c *pageConn) NextReader() (int, io.Reader, error) {
	var timeout <-chan time.Time
	if !c.deadline.IsZero() {
		timeout = time.After(time.Until(c.deadline))
	}
	var m pageMessage
	select {
	case m = <-c.unread:
	case <-timeout:
		return 0, nil, os.ErrDeadlineExceeded
	case <-c.life.Done():
		if len(c.unread) == 0 {
			return 0, nil, context.Cause(c.life)
		}
		m = <-c.unread
	}
	c.unreadBytes.Add(-int64(len(m.data)))
	return m.opcode, bytes.NewReader(m.data), nil
}

// WriteMessage waits while the browser's buffer is full, so that the line shows as congested.
func (c *pageConn) WriteMessage(opcode int, data []byte) error {
	for c.life.Err() == nil && c.socket.Get("bufferedAmount").Int() > maxBuffered {
		time.Sleep(drainPoll)
	}
	if err := context.Cause(c.life); err != nil {
		return err
	}
	switch opcode {
	case websocket.TextMessage:
		c.socket.Call("send", string(data))
	case websocket.BinaryMessage:
		array := js.Global().Get("Uint8Array").New(len(data))
		js.CopyBytesToJS(array, data)
		c.socket.Call("send", array)
	case websocket.CloseMessage:
		// A client that writes a close is leaving. When its link breaks it writes none.
		c.socket.Call("close", codeLeft)
	}
	return nil
}

func (c *pageConn) NetConn() net.Conn { return nil }

// Close lets the session be resumed, unless a close has been written.
func (c *pageConn) Close() error {
	c.closing.Do(func() {
		c.end(net.ErrClosed)
		for _, remove := range c.removeListeners {
			remove()
		}
		c.socket.Call("close", codeResuming)
	})
	return nil
}
