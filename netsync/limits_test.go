package netsync_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func TestEachSettingIsTakenAtItsBoundsAndRefusedPastThem(t *testing.T) {
	type config = netsync.ServerConfig
	for name, c := range map[string]struct {
		least, most int
		set         func(*config, int)
	}{
		"Clients":           {0, 1 << 20, func(c *config, n int) { c.Limits.Clients = n }},
		"ClientsPerAddress": {0, 1 << 20, func(c *config, n int) { c.Limits.ClientsPerAddress = n }},
		"Abandoned":         {0, 1 << 20, func(c *config, n int) { c.Limits.Abandoned = n }},
		"Visible":           {0, 1 << 20, func(c *config, n int) { c.Limits.Visible = n }},
		"Owned":             {0, 1024, func(c *config, n int) { c.Limits.Owned = n }},
		"MessageSize":       {0, 64 << 20, func(c *config, n int) { c.Limits.MessageSize = n }},
		"MessageRate":       {0, 1 << 20, func(c *config, n int) { c.Limits.MessageRate = n }},
		"ByteRate":          {0, 256 << 20, func(c *config, n int) { c.Limits.ByteRate = n }},
		"EventRate":         {0, 1 << 20, func(c *config, n int) { c.Limits.EventRate = n }},
		"Backlog":           {0, 16 << 20, func(c *config, n int) { c.Limits.Backlog = n }},
		"rotation":          {6, 24, func(c *config, n int) { c.RotationBits = n }},
		"precision":         {0, 1000, func(c *config, n int) { c.Precision = float64(n) }},
		"history":           {0, 60_000, func(c *config, n int) { c.History = time.Duration(n) * ms }},
		"lag":               {0, 2000, func(c *config, n int) { c.Lag = time.Duration(n) * ms }},
	} {
		for n, allowed := range map[int]bool{c.least - 1: false, c.least: true, c.most: true, c.most + 1: false} {
			var settings config
			c.set(&settings, n)
			if _, err := netsync.NewServer(ecs.NewWorld(20), &settings); (err == nil) != allowed || err != nil && !strings.Contains(err.Error(), name) {
				t.Errorf("%s of %d gave %v", name, n, err)
			}
		}
	}
}

// Each case tries an amount, and reports whether it was allowed.
func TestEachLimitHoldsFromBothSides(t *testing.T) {
	// The payload is not JSON, so the text protocol makes it longer.
	payload := func(n int) []byte { return bytes.Repeat([]byte{0xff}, n) }
	for name, c := range map[string]struct {
		most int
		try  func(r *rig, p *player, n int) bool
	}{
		"a session's bytes": {128, func(r *rig, _ *player, n int) bool {
			_, err := r.server.Accept(netsync.Hello{Session: strings.Repeat("s", n)})
			return err == nil
		}},
		"a session's bytes, downwards": {-16, func(r *rig, _ *player, n int) bool {
			_, err := r.server.Accept(netsync.Hello{Session: strings.Repeat("s", -n)})
			return err == nil
		}},
		"a network id": {1<<53 - 1, func(r *rig, p *player, n int) bool {
			e, _ := r.spawn(vec{}, nil)
			r.server.Forget(e)
			_, err := r.server.Replicate(e, &netsync.Spawn{ID: uint64(n)})
			r.run(time.Second)
			return err == nil && p.sees(uint64(n))
		}},
		"a position's steps": {1<<46 - 1, func(r *rig, p *player, n int) bool {
			_, id := r.spawn(vec{float64(n) / 1000, -float64(n) / 1000}, nil)
			r.run(time.Second)
			return p.sees(id)
		}},
		"a name's bytes": {255, func(r *rig, p *player, n int) bool {
			err := r.server.Emit(ecs.Entity{}, strings.Repeat("\x01", n), nil)
			r.run(time.Second)
			return err == nil && len(p.listed(systems.Emitted)) == 1
		}},
		"the bytes of the server's event": {64 << 10, func(r *rig, p *player, n int) bool {
			err := r.server.Emit(ecs.Entity{}, "large", payload(n))
			r.run(time.Second)
			return err == nil && bytes.Equal(p.listed(systems.Emitted)[0].Data, payload(n))
		}},
		"the bytes of a client's event": {64 << 10, func(r *rig, p *player, n int) bool {
			err := p.client.Emit(ecs.Entity{}, "large", payload(n))
			r.run(time.Second)
			return err == nil && bytes.Equal(r.messages(netsync.Emitted)[0].Data, payload(n))
		}},
		"unacknowledged inputs": {256, func(r *rig, p *player, n int) bool {
			p.cut()
			for range n {
				if _, err := p.client.Input(nil); err != nil {
					return false
				}
			}
			p.connect()
			r.run(time.Second)
			return len(r.messages(netsync.Input)) == n
		}},
		"events at once": {300, func(r *rig, _ *player, n int) bool {
			line := must(r.server.Accept(netsync.Hello{}))
			line.Put(text("%s", strings.Repeat(`{"type":"event","world":true,"tick":1,"name":"x"}`+"\n", n)), r.now)
			code, _ := closeOf(line)
			return code == 0
		}},
		"unread events, in 64 KiB": {63, func(r *rig, p *player, n int) bool {
			p.down.stalled = true
			r.run(3 * time.Second)
			for range n {
				check(r.server.Emit(ecs.Entity{}, "large", payload(64<<10)))
				r.run(50 * ms)
			}
			r.run(100 * ms)
			return len(r.messages(netsync.Left)) == 0
		}},
		"a burst of events, in 64 KiB": {63, func(r *rig, p *player, n int) bool {
			accepted := 0
			for range n {
				if r.server.Emit(ecs.Entity{}, "large", payload(64<<10)) == nil {
					accepted++
				}
			}
			r.run(3 * time.Second)
			return accepted == n && len(p.listed(systems.Emitted)) == n
		}},
		"seconds away": {29, func(r *rig, p *player, n int) bool {
			p.cut()
			p.frozen = true
			r.run(time.Duration(n)*time.Second + 500*ms)
			return len(r.messages(netsync.Left)) == 0
		}},
		"seconds without an answer, with the half second of grace": {45, func(r *rig, p *player, n int) bool {
			p.up.stalled, p.frozen = true, true
			r.run(time.Duration(n) * time.Second)
			return r.peer(0).Stats().Connected
		}},
		"ticks that a message waits for Poll": {20, func(r *rig, _ *player, n int) bool {
			world := ecs.NewWorld(20)
			server := must(netsync.NewServer(world, nil))
			world.AddSystem(server)
			must(server.Accept(netsync.Hello{}))
			for range n + 1 {
				world.Step()
			}
			return len(server.Poll()) == 1
		}},
		"snapshots that wait for a client's step": {64, func(r *rig, p *player, n int) (taken bool) {
			line, _ := p.client.Connect()
			for range n {
				taken = line.Put(text(""), r.now)
			}
			return taken
		}},
	} {
		for _, protocol := range []netsync.Protocol{netsync.Binary, netsync.JSON} {
			for n, allowed := range map[int]bool{c.most: true, c.most + 1: false} {
				r := newRig(t, netsync.ServerConfig{})
				p := r.join(netsync.ClientConfig{Protocol: protocol}, 0, 0)
				r.run(200 * ms)
				if c.try(r, p, n) != allowed || p.client.Err() != nil {
					t.Errorf("%s: %d under protocol %d was not answered with %v, and the client has the error %v", name, n, protocol, allowed, p.client.Err())
				}
			}
		}
	}
}

// FuzzRequest holds that a request which cannot be upgraded takes no seat.
func FuzzRequest(f *testing.F) {
	f.Add("token=sesame&session=0123456789abcdef&tick=1", "https://game.example", "driftless.v1", "[2001:db8::1]:80")
	f.Add("token=sesame&tick=NaN", "", "chat, driftless.v2", "")
	f.Fuzz(func(t *testing.T, query, origin, protocols, address string) {
		h := newHost(netsync.ServerConfig{Authenticate: netsync.RequireToken("sesame"), Origins: []string{"https://game.example"}})
		defer h.Close()
		request, response := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.URL.RawQuery, request.RemoteAddr = query, address
		request.Header = http.Header{
			"Connection": {"upgrade"}, "Upgrade": {"websocket"}, "Origin": {origin}, "Sec-Websocket-Protocol": {protocols},
		}
		h.server.ServeHTTP(response, request)
		h.Step()
		if response.Code/100 != 4 || response.Body.Len() > 1500 || len(h.mail) > 0 {
			t.Fatalf("it got %d, %q and %d messages", response.Code, response.Body, len(h.mail))
		}
	})
}
