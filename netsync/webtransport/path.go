package webtransport

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/quic-go/quic-go"
	wt "github.com/quic-go/webtransport-go"

	"github.com/driftless/driftless/internal/detour"
)

const (
	// maxQueued is how many datagrams may wait for QUIC to take them. Past that they are lost.
	maxQueued = 64
	// idleTimeout ends a connection that has carried nothing. The client then dials again.
	idleTimeout = 30 * time.Second
)

// quicConfig leaves room for HTTP/3's own streams and one request, since all else is datagrams.
func quicConfig(handshake time.Duration) *quic.Config {
	const window = 16 << 10
	return &quic.Config{
		EnableDatagrams: true, EnableStreamResetPartialDelivery: true, RequireStreamCreditRelease: true,
		HandshakeIdleTimeout: handshake, MaxIdleTimeout: idleTimeout, MaxIncomingStreams: 2, MaxIncomingUniStreams: 8,
		InitialStreamReceiveWindow: window, MaxStreamReceiveWindow: window,
		InitialConnectionReceiveWindow: 4 * window, MaxConnectionReceiveWindow: 4 * window,
		// No datagram needs a larger packet than the first ones, and a probe that is lost is no congestion.
		DisablePathMTUDiscovery: true,
	}
}

// path is a WebTransport session as a [detour.Path].
type path struct {
	conn *quic.Conn
	// queue has a goroutine behind it, since QUIC's own makes a sender wait.
	queue chan []byte
	end   context.CancelFunc
}

// carry makes a session a detour's path, until the session, the line or the context ends.
// It then closes the connection.
func carry(ctx context.Context, conn *quic.Conn, session *wt.Session, d *detour.Detour, now func() time.Time) {
	ctx, end := context.WithCancel(ctx)
	p := &path{conn, make(chan []byte, maxQueued), end}
	var sending sync.WaitGroup
	sending.Go(func() { p.send(ctx, session) })
	d.Attach(p)
	for {
		data, err := session.ReceiveDatagram(ctx)
		if err != nil {
			break
		}
		d.Arrive(data, now())
	}
	end()
	d.Detach(p)
	hangUp(conn)
	sending.Wait()
}

func (p *path) send(ctx context.Context, session *wt.Session) {
	for {
		select {
		case data := <-p.queue:
			_ = session.SendDatagram(data) // then it is lost, as any may be
		case <-ctx.Done():
			return
		}
	}
}

func (p *path) Send(data []byte) {
	select {
	case p.queue <- bytes.Clone(data):
	default:
	}
}

func (p *path) Window() int { return int(p.conn.ConnectionStats().CongestionWindow) }

func (p *path) Close() { p.end() }

func hangUp(conn *quic.Conn) {
	const noError = 0x100                // HTTP/3's
	_ = conn.CloseWithError(noError, "") // it fails only if it is closed
}
