package netsync_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func text(format string, args ...any) netsync.Packet {
	return netsync.Packet{Type: netsync.TextPacket, Data: fmt.Appendf(nil, format, args...)}
}

// typed joins a relay as a client whose lines a test writes by hand. Its id is 1.
func typed(t testing.TB, config netsync.ServerConfig) (*rig, *netsync.Line, *player) {
	config.Relay = true
	r := newRig(t, config)
	must(systems.NewVar[float64](r.server.Interpolation(), "speed", interp.Number, interp.Simulation))
	line := must(r.server.Accept(netsync.Hello{Protocol: netsync.JSON}))
	observer := r.joinClean()
	r.run(200 * ms)
	return r, line, observer
}

func TestABadMessageClosesOnlyItsOwnConnection(t *testing.T) {
	input := `{"type":"input","render_tick":1}` + "\n"
	for _, c := range []struct {
		packet netsync.Packet
		times  int
		code   int
		reason string
	}{
		{text(`{"type":`), 1, 1002, "ends too soon"},
		{text(`{"type":"shift","delta":[1,2,3]}`), 1, 1002, "may not send shift"},
		{text(`{"type":"waypoint","id":1,"tick":1,"pos":[1e17,0,0]}`), 1, 1002, "position"},
		{text(`{"type":"waypoint","id":1,"tick":1,"vars":{"mana":1}}`), 1, 1002, `"mana" is not declared`},
		{text(`{"type":"waypoint","id":1,"tick":1,"vars":{"speed":"fast"}}`), 1, 1002, `"speed"`},
		{netsync.Packet{Data: []byte{0xc0}}, 1, 1002, "ends in the middle"},
		{text("%131073s", ""), 1, 1009, "more than 131072 bytes"},
		{text("%s", strings.Repeat(input, 2049)), 1, 1009, "more than 2048 lines"},
		{text(""), 1501, 1008, "300 messages a second"},
		{netsync.Packet{Type: netsync.PingPacket}, 1501, 1008, "300 messages a second"},
		{text("%131072s", ""), 21, 1008, "524288 bytes a second"},
		{text(`{"type":"event","world":true,"tick":1,"name":"x","data":"%60000s"}`, ""), 2, 1008, "60 events a second"},
		// Each limit itself is allowed.
		{text("%131072s", ""), 20, 0, ""},
		{text("%s", strings.Repeat(input, 2048)), 1, 0, ""},
		{text(""), 1500, 0, ""},
	} {
		r, line, observer := typed(t, netsync.ServerConfig{})
		for range c.times {
			line.Put(c.packet, r.now)
		}
		r.run(200 * ms)
		if code, reason := closeOf(line); code != c.code || !strings.Contains(reason, c.reason) || !observer.client.Connected() {
			t.Errorf("%d of %.60q closed with %d: %q", c.times, c.packet.Data, code, reason)
		}
	}
}

func TestAFullInboxHoldsTheSenderBackUntilTheTick(t *testing.T) {
	r, line, _ := typed(t, netsync.ServerConfig{})
	taken := 0
	for line.Put(text(`{"type":"input","render_tick":1}`), r.now) {
		taken++
	}
	r.run(100 * ms)
	if taken != 256 || len(r.messages(netsync.Input)) != taken || !line.Put(text(""), r.now) {
		t.Errorf("%d were taken and %d polled", taken, len(r.messages(netsync.Input)))
	}
}

func TestAClientMovesOnlyItsOwnAndBoardsOnlyWhatItSees(t *testing.T) {
	r, line, _ := typed(t, netsync.ServerConfig{Radius: 10})
	crate, crateID := r.spawn(vec{1}, nil)
	_, farID := r.spawn(vec{5000}, nil)
	r.run(100 * ms)
	line.Put(text(`{"type":"waypoint","id":%d,"tick":1,"pos":[9,9,9]}`, crateID), r.now)
	for epoch, container := range []uint64{farID, 1, 999} {
		line.Put(text(`{"type":"own","id":1,"epoch":%d}`, epoch), r.now)
		line.Put(text(`{"type":"waypoint","id":1,"tick":%d,"pos":[0,0,0],"container":%d}`, 2*epoch+2, container), r.now)
		r.run(100 * ms)
	}
	line.Put(text(`{"type":"event","id":%d,"tick":1,"name":"poke"}`, farID), r.now)
	r.run(100 * ms)
	me := r.peer(0).Owned()[0]
	if stats := r.peer(0).Stats(); r.transform(crate).Position != (vec{1}) || r.transform(me).Position != (vec{}) || stats.RefusedPoses != 4 || stats.Visible != 3 {
		t.Errorf("the crate is at %v and the player at %v, with %+v", r.transform(crate).Position, r.transform(me).Position, stats)
	}
	if e := r.messages(netsync.Emitted)[0].Entity; !e.IsZero() {
		t.Errorf("its event named %v, which it cannot see", e)
	}
}

func TestOneWildStampIsDroppedAndSilenceEndsAtRest(t *testing.T) {
	r, line, observer := typed(t, netsync.ServerConfig{})
	var steps *steps
	for tick := range 100 {
		stamp := float64(tick)
		switch tick {
		case 30:
			steps = observer.watch(1)
		case 50:
			stamp = 1e15
		case 60:
			stamp = -1e15
		}
		line.Put(text(`{"type":"waypoint","id":1,"tick":%v,"pos":[%v,0,0]}`, stamp, float64(tick)*0.3), r.now)
		r.run(50 * ms)
	}
	steps.within(t, "the player", 0.09, 0.11)
	r.run(2 * time.Second)
	if e, _ := observer.client.Entity(1); observer.state(e) != interp.Resting || observer.transform(e).Position[0] != 29.7 {
		t.Errorf("it is %v at %v", observer.state(e), observer.transform(e).Position)
	}
}

const greeting = `{"type":"config","vars":{"speed":"number"}}` + "\n" + `{"type":"welcome","id":1}` + "\n"

func TestAClientSurvivesAMalformedServer(t *testing.T) {
	for reason, packets := range map[string][]netsync.Packet{
		"before the welcome":     {{Data: []byte{0xd0}}},
		"must begin with config": {text(`{"type":"tick","tick":1,"at":0}`)},
		"tick_rate":              {text(`{"type":"config","tick_rate":-1}`)},
		"may not send frame":     {text(greeting + `{"type":"frame","at":1}`)},
		"has had no keyframe":    {text(greeting), {Data: []byte{0xff, 0xff}}},
		`"mana"`:                 {text(greeting + `{"type":"waypoint","id":1,"tick":1,"vars":{"mana":1}}`)},
	} {
		g := newGuest(netsync.ClientConfig{})
		line, _ := g.client.Connect()
		for _, p := range packets {
			line.Put(p, time.Now())
		}
		g.Step()
		g.Step()
		closed, _ := errors.AsType[*netsync.CloseError](g.client.Err())
		if code, _ := closeOf(line); closed == nil || code != 1002 || !strings.Contains(closed.Reason, reason) {
			t.Errorf("it closed with %d and has %v, want %q", code, g.client.Err(), reason)
		}
	}
}

func packetOf(binary bool, data []byte) netsync.Packet {
	if binary {
		return netsync.Packet{Data: data}
	}
	return netsync.Packet{Type: netsync.TextPacket, Data: data}
}

// seed gives a fuzzer what really passes one way between a server and an owner.
func seed(f *testing.F, way func(*player) *pipe) {
	for _, protocol := range []netsync.Protocol{netsync.Binary, netsync.JSON} {
		r := newRig(f, netsync.ServerConfig{Relay: true})
		p := r.join(netsync.ClientConfig{Protocol: protocol}, 0, 0)
		var last []byte
		way(p).tap = func(packet netsync.Packet) {
			if packet.Type <= netsync.TextPacket {
				f.Add(packet.Type == netsync.BinaryPacket, last, packet.Data)
				last = packet.Data
			}
		}
		p.walk(6)
		must(p.client.Input([]byte("1")))
		r.run(200 * ms)
		check(p.client.Emit(r.peer(0).Owned()[0], "wave", nil))
		r.run(100 * ms)
		check(r.server.SetOwner(r.peer(0).Owned()[0], nil))
		r.run(100 * ms)
	}
}

// FuzzServer holds that nothing one client sends does harm to another.
func FuzzServer(f *testing.F) {
	seed(f, func(p *player) *pipe { return &p.up })
	f.Add(false, []byte(`{"type":"waypoint","id":1,"tick":1e18,"pos":[0,0,0],"container":2,"scale":[0,0,0],"vars":{"speed":1e18}}`),
		[]byte(`{"type":"playback","send_rate":1e-300,"curve":"smooth","delay":4e9}`))
	f.Fuzz(func(t *testing.T, binary bool, first, second []byte) {
		r, line, observer := typed(t, netsync.ServerConfig{Radius: 100})
		r.heard = func(m netsync.Message) {
			for range m.Peer.Rewind(m.RenderTick).All() {
			}
		}
		for _, data := range [][]byte{first, second} {
			line.Put(packetOf(binary, data), r.now)
			r.run(200 * ms)
		}
		closeOf(line)
		if !observer.client.Connected() {
			t.Fatal(observer.client.Err())
		}
	})
}

// FuzzClient holds that a client either carries on or says why it does not.
func FuzzClient(f *testing.F) {
	seed(f, func(p *player) *pipe { return &p.down })
	f.Fuzz(func(t *testing.T, binary bool, first, second []byte) {
		now := time.Unix(0, 0)
		g := newGuest(netsync.ClientConfig{Now: func() time.Time { return now }})
		g.walk(1)
		line, _ := g.client.Connect()
		for _, p := range []netsync.Packet{text(greeting), packetOf(binary, first), packetOf(binary, second)} {
			line.Put(p, now)
			for range 4 {
				now = now.Add(50 * ms)
				g.Step()
			}
		}
		if g.client.Connected() == (g.client.Err() != nil) {
			t.Fatalf("connected is %v, with the error %v", g.client.Connected(), g.client.Err())
		}
	})
}
