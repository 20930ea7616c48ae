package mesh

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
)

const (
	// queueLength bounds the messages that wait to be sent, and to be read.
	queueLength = 1 << 14
	// maxQueued bounds the bytes that wait to be sent.
	maxQueued = 2 * maxFrame
	// leastPayload is the lowest limit on a message that a server may have.
	leastPayload = 1 << 10
)

// natsConn puts queues between the tick and the NATS connection, because any call
// on the connection can wait for a socket.
type natsConn struct {
	conn *nats.Conn
	log  *slog.Logger
	// inbox gets the messages of every subject, in the order that they came.
	inbox  chan *nats.Msg
	outbox chan nats.Msg
	// queued counts the bytes in outbox.
	queued atomic.Int64

	// changes says which subjects to start or stop listening to.
	mu      sync.Mutex
	changes map[string]bool
	changed chan struct{}
	// subscribing is held while the connection is called, so the tick never takes it.
	subscribing   sync.Mutex
	subscriptions map[string]*nats.Subscription

	connected atomic.Bool
	// payload is the NATS server's limit on a message, in bytes.
	payload atomic.Int64
	unsent  atomic.Uint64
	// denials gets what the server has refused the account, with the remedy. It holds only one.
	denials chan error
}

func dial(c *Config) (*natsConn, error) {
	n := &natsConn{
		log: c.Server.Logger, inbox: make(chan *nats.Msg, queueLength), outbox: make(chan nats.Msg, queueLength),
		changes: map[string]bool{}, changed: make(chan struct{}, 1), subscriptions: map[string]*nats.Subscription{},
		denials: make(chan error, 1),
	}
	defaults := []nats.Option{
		nats.Name(fmt.Sprintf("%s worker %d", c.Name, c.Region)),
		nats.MaxReconnects(-1), nats.ReconnectWait(beatInterval), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(2 * time.Second), nats.FlusherTimeout(maxRequestTimeout),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { n.log.Warn("NATS reports an error", "error", err) }),
	}
	var err error
	n.conn, err = nats.Connect(c.URL, slices.Concat(defaults, c.Options, []nats.Option{n.forceOptions})...)
	if err != nil {
		return nil, connectError(c.URL, err)
	}
	n.noteConnection(n.conn)
	if limit := n.conn.MaxPayload(); limit < leastPayload {
		n.conn.Close()
		return nil, fmt.Errorf("max_payload is %d for this NATS server or account: raise it to at least %d", limit, leastPayload)
	}
	return n, nil
}

// connectError says why a list of URLs gave no connection, and shows no password or token.
func connectError(urls string, err error) error {
	list := strings.Split(urls, ",")
	if _, malformed := errors.AsType[*url.Error](err); malformed {
		// The parser's error quotes the URL, and a comma may be part of a password.
		list, err = []string{urls}, errors.New("it is not a URL such as "+nats.DefaultURL)
	}
	for i, u := range list {
		list[i] = u[strings.LastIndexByte(u, '@')+1:]
	}
	return fmt.Errorf("cannot connect to NATS at %s: %w", strings.Join(list, ","), err)
}

// denial returns nil unless an error that came by itself is the server's refusal of the account.
func denial(err error) error {
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		return fmt.Errorf("%w: allow that subject in the NATS user's permissions", err)
	case errors.Is(err, nats.ErrMaxSubscriptionsExceeded):
		return fmt.Errorf("%w: raise max_subscriptions for the NATS account or server, or use fewer Cells or less Reach", err)
	}
	return nil
}

// forceOptions sets what the worker relies on, whatever the game's options say.
func (n *natsConn) forceOptions(o *nats.Options) error {
	o.NoEcho = true
	// Buffer nothing during a reconnect: the frames would be stale by its end.
	o.ReconnectBufSize = -1
	down, up, failed := o.DisconnectedErrCB, o.ReconnectedCB, o.AsyncErrorCB
	o.AsyncErrorCB = func(conn *nats.Conn, s *nats.Subscription, err error) {
		if denied := denial(err); denied != nil {
			select {
			case n.denials <- denied:
			default:
			}
		}
		if failed != nil {
			failed(conn, s, err)
		}
	}
	o.DisconnectedErrCB = func(conn *nats.Conn, err error) {
		n.connected.Store(false)
		if !conn.IsClosed() {
			n.log.Warn("lost NATS, and will keep trying", "error", err)
		}
		if down != nil {
			down(conn, err)
		}
	}
	o.ReconnectedCB = func(conn *nats.Conn) {
		n.noteConnection(conn)
		n.log.Info("reconnected to NATS")
		if up != nil {
			up(conn)
		}
	}
	return nil
}

func (n *natsConn) noteConnection(conn *nats.Conn) {
	// The account's own max_payload follows the first answer to a ping. After a failure, the next notePayload has it.
	_ = conn.FlushTimeout(maxRequestTimeout)
	n.notePayload(conn)
	n.connected.Store(conn.IsConnected())
}

func (n *natsConn) notePayload(conn *nats.Conn) {
	n.payload.Store(max(conn.MaxPayload(), leastPayload))
}

// flush waits until the server has had all that was sent.
func (n *natsConn) flush(ctx context.Context) error {
	err := n.conn.FlushWithContext(ctx)
	if errors.Is(err, nats.ErrConnectionClosed) && !n.conn.IsClosed() { // it is moving to another server
		return nats.ErrConnectionReconnecting
	}
	return err
}

// send never waits. A message that does not fit in the queue is dropped, which
// readers treat like any other loss.
func (n *natsConn) send(subject string, data []byte) {
	queued := n.queued.Add(int64(len(data)))
	if queued <= maxQueued {
		select {
		case n.outbox <- nats.Msg{Subject: subject, Data: data}:
			return
		default:
		}
	}
	n.queued.Add(-int64(len(data)))
	n.unsent.Add(1)
}

func (n *natsConn) setListening(subject string, on bool) {
	n.mu.Lock()
	n.changes[subject] = on
	n.mu.Unlock()
	select {
	case n.changed <- struct{}{}:
	default:
	}
}

// pump does what send and setListening ask for, until the context ends.
func (n *natsConn) pump(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-n.outbox:
			if n.conn.Publish(m.Subject, m.Data) != nil {
				n.unsent.Add(1)
				n.notePayload(n.conn)
			}
			n.queued.Add(-int64(len(m.Data)))
		case <-n.changed:
			n.subscribe()
		}
	}
}

// subscribe makes the changes that are due. The connection renews subscriptions
// by itself when it comes back.
func (n *natsConn) subscribe() {
	n.subscribing.Lock()
	defer n.subscribing.Unlock()
	n.mu.Lock()
	changes := n.changes
	n.changes = map[string]bool{}
	n.mu.Unlock()
	for subject, on := range changes {
		var err error
		if s := n.subscriptions[subject]; on && s == nil {
			n.subscriptions[subject], err = n.conn.ChanSubscribe(subject, n.inbox)
		} else if !on && s != nil {
			delete(n.subscriptions, subject)
			err = s.Unsubscribe()
		}
		if err != nil && !n.conn.IsClosed() {
			n.log.Error("cannot change a subscription", "subject", subject, "error", err)
		}
	}
}
