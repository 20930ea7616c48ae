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

// link keeps the tick away from the NATS connection, any call on which can wait
// for a socket.
type link struct {
	conn *nats.Conn
	log  *slog.Logger
	// inbox gets the messages of every subject, in the order that they came.
	inbox  chan *nats.Msg
	outbox chan nats.Msg
	queued atomic.Int64

	// changes says which subjects to start or stop listening to.
	mu      sync.Mutex
	changes map[string]bool
	changed chan struct{}
	// subscribing is held while the connection is called, so the tick never takes it.
	subscribing   sync.Mutex
	subscriptions map[string]*nats.Subscription

	connected atomic.Bool
	// payload is the server's limit on a message.
	payload atomic.Int64
	unsent  atomic.Uint64
}

// withoutSecrets returns a list of URLs with all that comes before an @ left out.
func withoutSecrets(urls string) string {
	list := strings.Split(urls, ",")
	for i, u := range list {
		list[i] = u[strings.LastIndexByte(u, '@')+1:]
	}
	return strings.Join(list, ",")
}

func dial(c *Config) (*link, error) {
	l := &link{
		log: c.Server.Logger, inbox: make(chan *nats.Msg, queueLength), outbox: make(chan nats.Msg, queueLength),
		changes: map[string]bool{}, changed: make(chan struct{}, 1), subscriptions: map[string]*nats.Subscription{},
	}
	defaults := []nats.Option{
		nats.Name(fmt.Sprintf("%s worker %d", c.Name, c.Region)),
		nats.MaxReconnects(-1), nats.ReconnectWait(beat), nats.IgnoreAuthErrorAbort(),
		nats.PingInterval(2 * time.Second), nats.FlusherTimeout(maxPatience),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { l.log.Warn("NATS reports an error", "error", err) }),
	}
	var err error
	if l.conn, err = nats.Connect(c.URL, slices.Concat(defaults, c.Options, []nats.Option{l.insist})...); err != nil {
		shown := withoutSecrets(c.URL)
		if bad := (*url.Error)(nil); errors.As(err, &bad) {
			err = errors.New("it is not a URL such as " + nats.DefaultURL) // the parser's error would show a password
		}
		return nil, fmt.Errorf("cannot connect to NATS at %s: %w", shown, err)
	}
	if limit := l.conn.MaxPayload(); limit < leastPayload {
		l.conn.Close()
		return nil, fmt.Errorf("the NATS server's max_payload is %d: it must be at least %d", limit, leastPayload)
	}
	l.noteConnection(l.conn)
	return l, nil
}

// insist sets what the worker relies on, whatever the game's options say.
func (l *link) insist(o *nats.Options) error {
	// A frame that waited out a reconnect would only be stale.
	o.NoEcho, o.ReconnectBufSize = true, -1
	down, up := o.DisconnectedErrCB, o.ReconnectedCB
	o.DisconnectedErrCB = func(conn *nats.Conn, err error) {
		if l.connected.Store(false); !conn.IsClosed() {
			l.log.Warn("lost NATS, and will keep trying", "error", err)
		}
		if down != nil {
			down(conn, err)
		}
	}
	o.ReconnectedCB = func(conn *nats.Conn) {
		l.noteConnection(conn)
		l.log.Info("reconnected to NATS")
		if up != nil {
			up(conn)
		}
	}
	return nil
}

func (l *link) noteConnection(conn *nats.Conn) {
	l.payload.Store(max(conn.MaxPayload(), leastPayload))
	l.connected.Store(true)
}

// send never waits. What does not fit is lost, as it might be on the way.
func (l *link) send(subject string, data []byte) {
	if l.queued.Add(int64(len(data))) <= maxQueued {
		select {
		case l.outbox <- nats.Msg{Subject: subject, Data: data}:
			return
		default:
		}
	}
	l.queued.Add(-int64(len(data)))
	l.unsent.Add(1)
}

func (l *link) listen(subject string, on bool) {
	l.mu.Lock()
	l.changes[subject] = on
	l.mu.Unlock()
	select {
	case l.changed <- struct{}{}:
	default:
	}
}

// pump does what send and listen ask for, until the context ends.
func (l *link) pump(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case m := <-l.outbox:
			if l.conn.Publish(m.Subject, m.Data) != nil {
				l.unsent.Add(1)
			}
			l.queued.Add(-int64(len(m.Data)))
		case <-l.changed:
			l.subscribe()
		}
	}
}

// subscribe makes the changes that are due. The connection renews subscriptions
// by itself when it comes back.
func (l *link) subscribe() {
	l.subscribing.Lock()
	defer l.subscribing.Unlock()
	l.mu.Lock()
	changes := l.changes
	l.changes = map[string]bool{}
	l.mu.Unlock()
	for subject, on := range changes {
		var err error
		if s := l.subscriptions[subject]; on && s == nil {
			l.subscriptions[subject], err = l.conn.ChanSubscribe(subject, l.inbox)
		} else if !on && s != nil {
			delete(l.subscriptions, subject)
			err = s.Unsubscribe()
		}
		if err != nil && !l.conn.IsClosed() {
			l.log.Error("cannot change a subscription", "subject", subject, "error", err)
		}
	}
}
