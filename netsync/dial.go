package netsync

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/ws"
)

const (
	firstRetry, lastRetry = 100 * time.Millisecond, 5 * time.Second
	dialTimeout           = 10 * time.Second
	// serverSilence is how long a connection may carry nothing, where a server
	// sends many snapshots a second.
	serverSilence = 15 * time.Second
)

// dialer keeps a client connected, on a goroutine of its own.
type dialer struct {
	// dials says that Dial has been called, and has not failed. route is nil until it has succeeded.
	dials bool
	route *route

	mu      sync.Mutex
	line    *Line
	stopped bool
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// route is one server that a goroutine keeps the client connected to.
type route struct {
	target url.URL
	// Only Update sends on attempts.
	attempts chan attempt
	// leave closes the connection, and ends the goroutine.
	leave context.CancelFunc
}

// try has the goroutine dial again, once its connection has closed.
func (r *route) try(a attempt) {
	select {
	case r.attempts <- a:
	default: // it has stopped
	}
}

// start returns a new route, or nil if the client has stopped. With no conn, its goroutine dials the first attempt too.
// It gets its own config, which SetPlayback does not change.
func (d *dialer) start(config ClientConfig, target url.URL, conn ws.Conn, first attempt) *route {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.stopped {
		return nil
	}
	ctx, cancel := context.WithCancel(d.ctx)
	r := &route{target, make(chan attempt, 1), cancel}
	d.running.Go(func() { config.keepConnected(ctx, target, conn, first, r.attempts) })
	return r
}

// attempt is a line that waits for a socket, and the hello to dial it with.
type attempt struct {
	line  *Line
	hello Hello
}

// follow notes the line that stop is to close.
func (d *dialer) follow(l *Line) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.line = l
	if d.stopped {
		l.close(closeLeft, "the client left")
	}
}

// stop leaves the server, and waits for the goroutine.
func (d *dialer) stop() {
	d.mu.Lock()
	d.stopped = true
	if d.line != nil {
		d.line.close(closeLeft, "the client left")
	}
	if d.cancel != nil {
		d.cancel()
	}
	d.mu.Unlock()
	d.running.Wait()
}

// Dial connects to a server at a ws:// or wss:// address. The context bounds
// only this first attempt. From then on the client reconnects by itself, with
// backoff, and resumes the same player, until Close or [Client.Err].
//
// Under GOOS=js it uses the page's WebSocket, unless [ClientConfig.Dialer] is set.
// It blocks, so do not call it from a function that JavaScript calls.
func (c *Client) Dial(ctx context.Context, address string) error {
	target, err := url.Parse(address)
	switch {
	case err != nil || target.Scheme != "ws" && target.Scheme != "wss":
		return fmt.Errorf("the address is %.100q: it must be like ws://127.0.0.1:7777/ws", address)
	case c.dialer.dials:
		return errors.New("the client has dialled before: make one for each server")
	}
	d := &c.dialer
	d.dials, c.config.dialDatagrams = true, detour.TakeDial(c)
	var first attempt
	first.line, first.hello = c.Connect()
	conn, err := c.config.dial(ctx, *target, first.hello)
	if err != nil {
		c.conn, d.dials = nil, false
		detour.ReturnDial(c)
		return fmt.Errorf("connecting to %s://%s%s: %w", target.Scheme, target.Host, target.Path, err)
	}
	d.mu.Lock()
	d.ctx, d.cancel = context.WithCancel(context.WithoutCancel(ctx))
	d.mu.Unlock()
	d.route = d.start(c.config, *target, conn, first)
	if d.route == nil {
		conn.Close()
		return errors.New("the client is closed")
	}
	return nil
}

// redial runs once all of the old connection has been read, so that the hello
// says truly how far the client has got.
func (c *Client) redial() {
	if c.dialer.route == nil {
		return
	}
	var next attempt
	next.line, next.hello = c.Connect()
	c.dialer.route.try(next)
}

// keepConnected runs one socket after another, until the client stops or gives up.
func (c *ClientConfig) keepConnected(ctx context.Context, target url.URL, conn ws.Conn, a attempt, attempts <-chan attempt) {
	var retry backoff
	if conn == nil {
		conn = c.dialUntilAnswered(ctx, target, a, &retry, 0)
	}
	for conn != nil {
		began, line := time.Now(), a.line
		release := context.AfterFunc(ctx, func() { line.close(closeLeft, "the client left") })
		socket := ws.Socket{Conn: conn, MessageSize: maxSnapshot, Silence: serverSilence, Now: c.Now}
		stopDatagrams := c.takeOffers(ctx, line, target)
		socket.Run(&line.line)
		stopDatagrams()
		release()
		if line.closed().final() {
			return
		}
		if time.Since(began) > lastRetry {
			retry = backoff{} // that connection was a good one
		}
		select {
		case a = <-attempts:
		case <-ctx.Done():
			return
		}
		conn = c.dialUntilAnswered(ctx, target, a, &retry, retry.next())
	}
}

// dialUntilAnswered returns nil if the client stops, or is refused for good.
func (c *ClientConfig) dialUntilAnswered(ctx context.Context, target url.URL, a attempt, retry *backoff, wait time.Duration) ws.Conn {
	mayRenewToken := c.TokenSource != nil
	for ; ; wait = retry.next() {
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil
		}
		conn, err := c.dial(ctx, target, a.hello)
		if err == nil {
			return conn
		}
		refusal, refused := errors.AsType[*session.Refusal](err)
		if refused && refusal.Status == http.StatusUnauthorized && mayRenewToken {
			mayRenewToken = false // that token may have expired on its way
		} else if refused && refusal.Final() {
			a.line.close(closeRefused, refusal.Reason)
			return nil
		}
		c.Logger.Debug("reconnecting failed", "error", err)
	}
}

// backoff gives the waits between attempts. They double from firstRetry to
// lastRetry, and each is up to half shorter, so that a crowd does not come back
// all at once.
type backoff struct{ longest time.Duration }

func (b *backoff) next() time.Duration {
	b.longest = min(max(2*b.longest, firstRetry), lastRetry)
	return b.longest - rand.N(b.longest/2)
}
