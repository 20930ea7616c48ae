package netsync

// This file is the part of a server and a client in sending by datagrams. Package detour has the steps.

import (
	"context"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/internal/driver"
)

// These give package webtransport a server's offers and a client's way to dial, and export nothing.
type (
	offersHolder = detour.OffersHolder //nolint:unused // detour.OffersOf reads it
	dialHolder   = detour.DialHolder   //nolint:unused // detour.TakeDial reads it
)

// offerDatagrams is for a websocket that is about to run. Call withdraw when it has.
func (l *listener) offerDatagrams(conn *serverConn, r *http.Request) (withdraw func()) {
	if !slices.Contains(strings.Split(r.URL.Query().Get("features"), ","), detour.Feature) {
		return func() {}
	}
	return l.offers.Make(driver.Open(conn), r.Host, r.Header.Get("Origin"))
}

// meterDatagram spends a datagram from the allowance. An honest client may send each three times.
func (c *serverConn) meterDatagram(bytes int) {
	const leastCost = 8
	c.spendFramed(&c.unmeteredDatagrams, leastCost+bytes/3)
}

// allowedRate returns the most bytes a second that snapshots may take, whatever flow control finds.
func (c *serverConn) allowedRate() float64 {
	limit := math.Inf(1)
	if c.limits.Bandwidth > 0 {
		limit = float64(c.limits.Bandwidth)
	}
	if capacity := c.detour().Capacity(); capacity > 0 {
		limit = min(limit, capacity)
	}
	return limit / c.expansion()
}

// takeOffers has a line take up the server's offer of datagrams, if one comes. Call stop when its socket has run.
func (c *ClientConfig) takeOffers(ctx context.Context, line *Line, server url.URL) (stop func()) {
	if c.dialDatagrams == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var dialling sync.WaitGroup
	var once sync.Once
	mount := driver.Open(line)
	mount.Config.Offered = func(offer detour.Offer) {
		call := detour.Call{Offer: offer, Detour: line.detour(), Server: server, Now: c.Now, Failed: func(err error) {
			c.Logger.Info("datagrams do not get through, so the websocket carries all", "error", err)
		}}
		if c.Dialer != nil {
			call.TLS = c.Dialer.TLSClientConfig
		}
		once.Do(func() { dialling.Go(func() { c.dialDatagrams(ctx, call) }) })
	}
	mount.Start()
	return func() {
		cancel()
		dialling.Wait()
	}
}
