package webtransport

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
	wt "github.com/quic-go/webtransport-go"

	"github.com/driftless/driftless/internal/detour"
	"github.com/driftless/driftless/netsync"
)

const (
	dialTimeout = 10 * time.Second
	// The wait before another attempt doubles from the first to the last. A session that has lasted starts it again.
	firstRetry, lastRetry = 2 * time.Second, 256 * time.Second
	lasted                = time.Minute
)

// ClientConfig holds a client's settings. The zero value, and nil, give the defaults.
type ClientConfig struct {
	// ListenPacket opens the UDP socket of each attempt to connect. Package nettest has one with a bad link.
	ListenPacket func() (net.PacketConn, error)
}

// Enable has a client use datagrams whenever its server offers them. It panics after [netsync.Client.Dial].
// A real certificate is checked with the TLS settings of the client's Dialer. Datagrams go through no proxy.
func Enable(client *netsync.Client, config *ClientConfig) {
	c := *cmp.Or(config, &ClientConfig{})
	if c.ListenPacket == nil {
		c.ListenPacket = func() (net.PacketConn, error) { return net.ListenUDP("udp", nil) }
	}
	if client == nil || !detour.SetDial(client, c.keepAttached) {
		panic("webtransport: Enable needs a client that has yet to dial: call it between NewClient and Dial")
	}
}

func (c *ClientConfig) keepAttached(ctx context.Context, call detour.Call) {
	target, err := targetOf(call)
	if err != nil {
		call.Failed(err)
		return
	}
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		began := time.Now()
		if err := c.runSession(ctx, call, target); err != nil && ctx.Err() == nil {
			call.Failed(err)
		}
		if time.Since(began) > lasted {
			wait = firstRetry
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

func targetOf(call detour.Call) (*url.URL, error) {
	target, err := url.Parse(cmp.Or(call.URL, "https://"+net.JoinHostPort(call.Server.Hostname(), strconv.Itoa(call.Port))+"/"))
	if err != nil || target.Scheme != "https" || call.Ticket == "" {
		return nil, errors.New("the server's offer is malformed")
	}
	query := target.Query()
	query.Set("ticket", call.Ticket)
	target.RawQuery = query.Encode()
	return target, nil
}

// runSession connects, and returns when that session has ended.
func (c *ClientConfig) runSession(ctx context.Context, call detour.Call, target *url.URL) error {
	dialling, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	address, err := resolve(dialling, target)
	if err != nil {
		return err
	}
	socket, err := c.ListenPacket()
	if err != nil {
		return err
	}
	defer socket.Close()
	transport := &quic.Transport{Conn: socket}
	defer transport.Close()
	conn, err := transport.Dial(dialling, address, tlsFor(call, target.Hostname()), quicConfig(dialTimeout))
	if err != nil {
		return fmt.Errorf("connecting to %s: %w", target.Host, err)
	}
	defer hangUp(conn)
	// Reading the answer to the request heeds no context.
	release := context.AfterFunc(dialling, func() { hangUp(conn) })
	client, err := new(wt.Transport).NewClientConn(conn)
	if err != nil {
		return err
	}
	_, session, err := client.Dial(dialling, target.String(), nil)
	release()
	if err != nil {
		return fmt.Errorf("connecting to %s: %w", target.Host, err)
	}
	carry(ctx, conn, session, call.Detour, call.Now)
	return nil
}

// resolve prefers IPv4, as package net does.
func resolve(ctx context.Context, target *url.URL) (*net.UDPAddr, error) {
	port, err := strconv.Atoi(cmp.Or(target.Port(), "443"))
	if err != nil {
		return nil, err
	}
	found, err := net.DefaultResolver.LookupIPAddr(ctx, target.Hostname())
	if err != nil {
		return nil, err
	}
	chosen := found[max(slices.IndexFunc(found, func(a net.IPAddr) bool { return a.IP.To4() != nil }), 0)]
	return &net.UDPAddr{IP: chosen.IP, Zone: chosen.Zone, Port: port}, nil
}

func tlsFor(call detour.Call, host string) *tls.Config {
	if len(call.Hashes) == 0 {
		secure := cmp.Or(call.TLS, &tls.Config{}).Clone()
		secure.NextProtos, secure.ServerName = []string{http3.NextProtoH3}, cmp.Or(secure.ServerName, host)
		return secure
	}
	// The hashes came over the websocket, and take the place of a chain of trust.
	return &tls.Config{NextProtos: []string{http3.NextProtoH3}, InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		hash := sha256.Sum256(state.PeerCertificates[0].Raw)
		if !slices.ContainsFunc(call.Hashes, func(offered []byte) bool { return bytes.Equal(offered, hash[:]) }) {
			return errors.New("the certificate is not one that the server offered")
		}
		return nil
	}}
}
