package webtransport

import (
	"context"
	"crypto/tls"
	"io"
	"math"
	"net"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"
	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// crowdEnv has the test binary be a benchmark's clients. It holds their transport and their server's address.
const crowdEnv = "DRIFTLESS_CROWD"

const crowdSize = 200

func TestMain(m *testing.M) {
	if transport, address, ok := strings.Cut(os.Getenv(crowdEnv), " "); ok {
		runCrowd(address, transport == "webtransport")
		return
	}
	goleak.VerifyTestMain(m)
}

// runCrowd steps clients that each send an input a step, until its standard input ends.
func runCrowd(address string, datagrams bool) {
	ended := make(chan struct{})
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // an error is an end too
		close(ended)
	}()
	for n := range crowdSize {
		world := ecs.NewWorld(20)
		// The server is the benchmark's own, on loopback.
		client := must(netsync.NewClient(world, &netsync.ClientConfig{Dialer: &websocket.Dialer{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}))
		if datagrams {
			Enable(client, nil)
		}
		world.AddSystem(client, ecs.SystemFunc(func(*ecs.Arche) { _, _ = client.Input([]byte{byte(n)}) })) // it fails only while it is behind
		check(client.Dial(context.Background(), address))
		go func() { _ = world.Run(context.Background()) }() // it ends with the process
	}
	<-ended
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// game is a server on loopback whose entities circle, and which emits a count at each tick. QUIC keeps real time, so these tests do.
type game struct {
	testing.TB
	*ecs.World
	server   *netsync.Server
	site     *httptest.Server
	listener *Listener
	players  []*player
	ticks    int
	inputs   []string
}

// newGame serves wss if it is secure, and then gives the listener that certificate.
func newGame(t testing.TB, entities int, secure bool, config *netsync.ServerConfig) *game {
	g := &game{TB: t, World: ecs.NewWorld(20)}
	g.server = must(netsync.NewServer(g.World, config))
	all := make([]ecs.Entity, entities)
	for n := range all {
		all[n] = g.NewEntity()
		ecs.Set(g.Arche, all[n], components.Transform{Rotation: mgl64.QuatIdent(), Scale: mgl64.Vec3{1, 1, 1}})
		must(g.server.Replicate(all[n], nil))
	}
	g.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		g.ticks++
		for n, e := range all {
			sin, cos := math.Sincos(float64(g.ticks)/10 + float64(n))
			ecs.Get[components.Transform](w, e).Position = mgl64.Vec3{float64(n) + 5*cos, 5 * sin, 0}
		}
		check(g.server.Emit(all[0], "count", []byte(strconv.Itoa(g.ticks))))
		for _, m := range g.server.Poll() {
			if m.Type == netsync.Input {
				g.inputs = append(g.inputs, string(m.Data))
			}
		}
	}), g.server)
	g.site = httptest.NewUnstartedServer(g.server)
	if secure {
		g.site.StartTLS()
	} else {
		g.site.Start()
	}
	g.listener = must(Listen(g.server, &Config{TLS: g.site.TLS}))
	t.Cleanup(func() {
		for _, p := range g.players {
			p.Close()
		}
		check(g.server.Shutdown(context.Background()))
		check(g.listener.Close())
		g.site.Close()
		g.Close()
	})
	return g
}

func (g *game) url() string { return "ws" + strings.TrimPrefix(g.site.URL, "http") }

type player struct {
	*ecs.World
	client *netsync.Client
	counts []string
	sent   int
	// blocked loses all of its datagrams.
	blocked atomic.Bool
}

// blockable is a socket that its player can block.
type blockable struct {
	net.PacketConn
	blocked *atomic.Bool
}

func (b blockable) WriteTo(data []byte, to net.Addr) (int, error) {
	if b.blocked.Load() {
		return len(data), nil
	}
	return b.PacketConn.WriteTo(data, to)
}

func (b blockable) ReadFrom(buffer []byte) (int, net.Addr, error) {
	for {
		if size, from, err := b.PacketConn.ReadFrom(buffer); err != nil || !b.blocked.Load() {
			return size, from, err
		}
	}
}

func (blockable) SetReadBuffer(int) error  { return nil }
func (blockable) SetWriteBuffer(int) error { return nil }

// join connects a client that sends a count at each step. With no listenPacket it uses no datagrams.
func (g *game) join(config netsync.ClientConfig, listenPacket func() (net.PacketConn, error), blocked bool) *player {
	p := &player{World: ecs.NewWorld(20)}
	p.blocked.Store(blocked)
	if g.site.TLS != nil && config.Dialer == nil {
		config.Dialer = &websocket.Dialer{TLSClientConfig: trustOf(g.site)}
	}
	p.client = must(netsync.NewClient(p.World, &config))
	if listenPacket != nil {
		Enable(p.client, &ClientConfig{ListenPacket: func() (net.PacketConn, error) {
			socket, err := listenPacket()
			return blockable{socket, &p.blocked}, err
		}})
	}
	p.AddSystem(p.client, ecs.SystemFunc(func(*ecs.Arche) {
		for _, e := range p.client.Events() {
			if e.Type == systems.Emitted {
				p.counts = append(p.counts, string(e.Data))
			}
		}
		if _, err := p.client.Input([]byte(strconv.Itoa(p.sent + 1))); err == nil {
			p.sent++
		}
	}))
	check(p.client.Dial(context.Background(), g.url()))
	g.players = append(g.players, p)
	return p
}

// until steps the worlds at their rate, and gives up only when the test would otherwise hang.
func (g *game) until(what string, done func() bool) {
	g.Helper()
	ticks := time.NewTicker(time.Second / 20)
	defer ticks.Stop()
	for deadline := time.Now().Add(2 * time.Minute); !done(); <-ticks.C {
		if time.Now().After(deadline) {
			g.Fatalf("gave up waiting for %s", what)
		}
		g.Step()
		for _, p := range g.players {
			p.Step()
		}
	}
}

func (g *game) untilUsed(p *player, used bool) {
	g.Helper()
	g.until("the transport to change", func() bool {
		peers := g.server.Peers()
		return p.client.Connected() && p.client.Stats().Datagrams == used && len(peers) == 1 && peers[0].Stats().Datagrams == used
	})
}

// checkNothingLost plays on until some more has arrived at both ends.
func (g *game) checkNothingLost(p *player) {
	g.Helper()
	last, sent := strconv.Itoa(g.ticks+10), p.sent+10
	g.until("the counts", func() bool {
		return len(g.inputs) >= sent && len(p.counts) > 0 && must(strconv.Atoi(p.counts[len(p.counts)-1])) >= must(strconv.Atoi(last))
	})
	for _, counts := range [][]string{p.counts, g.inputs} {
		for n, count := range counts {
			if count != strconv.Itoa(must(strconv.Atoi(counts[0]))+n) {
				g.Fatalf("%s follows %s", count, counts[n-1])
			}
		}
	}
	if stats := p.client.Stats(); stats.Reconnects != 0 {
		g.Errorf("it has connected again: %+v", stats)
	}
}
