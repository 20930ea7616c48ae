package netsync_test

import (
	"bytes"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
)

func TestAFloodOfTeleportsDoesNotCarryAnEntityIntoTheFuture(t *testing.T) {
	r, line, observer := typed(t, netsync.ServerConfig{})
	for tick := range 100 {
		jump := text(`{"type":"waypoint","id":1,"tick":%d,"pos":[%d,0,0],"teleport":true}`+"\n", tick, tick)
		jump.Data = bytes.Repeat(jump.Data, 600)
		line.Put(jump, r.now)
		r.run(50 * ms)
	}
	r.run(300 * ms)
	at, _ := observer.at(1)
	near(t, "the player", at, vec{99}, 0)
}

func TestAPlayerThatLeavesAheadOfTimeDelaysNoNewcomer(t *testing.T) {
	r, line, _ := typed(t, netsync.ServerConfig{})
	for second := range 8 {
		line.Put(text(`{"type":"waypoint","id":1,"tick":%d,"pos":[%d,0,0]}`, 20*second, second), r.now)
		r.run(time.Second)
	}
	line.Put(text(`{"type":"waypoint","id":1,"tick":175,"pos":[9,0,0]}`), r.now)
	witness := r.joinClean() // whose keyframe is of that last waypoint
	r.run(100 * ms)
	r.peer(0).Kick("")
	r.run(100 * ms)
	r.joinClean().walk(1)
	r.run(600 * ms)
	if !witness.sees(r.peer(3).ID()) {
		t.Error("the newcomer is not shown")
	}
}

func TestAFormerOwnerCannotHoldOnByAnsweringSlowly(t *testing.T) {
	r, line, _ := typed(t, netsync.ServerConfig{})
	move := func(x float64) {
		line.Put(text(`{"type":"waypoint","id":1,"tick":%v,"pos":[%v,0,0]}`, r.tick(), x), r.now)
		r.run(50 * ms)
	}
	r.run(20 * time.Second)
	for p, ok := line.Take(); ok; p, ok = line.Take() {
		if p.Type == netsync.PingPacket {
			line.Put(netsync.Packet{Type: netsync.PongPacket, Data: p.Data}, r.now)
		}
	}
	move(1)
	player := r.peer(0).Owned()[0]
	check(r.server.SetOwner(player, r.peer(1)))
	for i := range 60 {
		move(float64(2 + i))
	}
	if x := r.transform(player).Position[0]; x > 30 {
		t.Errorf("it moved the entity for %v ticks after the handover", x)
	}
}

func TestResumingDoesNotRefillAClientsAllowance(t *testing.T) {
	r := newRig(t, netsync.ServerConfig{})
	var line *netsync.Line
	for range 2 {
		line = must(r.server.Accept(netsync.Hello{Session: strings.Repeat("s", 16)}))
		r.run(50 * ms)
		for range 200 {
			line.Put(text(`{"type":"event","world":true,"tick":1,"name":"spam"}`), r.now)
		}
	}
	if code, reason := closeOf(line); code != 1008 {
		t.Errorf("400 events in a tenth of a second closed it with %d: %q", code, reason)
	}
}

func TestBadFramingEndsTheSessionWithACode(t *testing.T) {
	const firstOfMany, continuation = 0x02, 0x00
	for name, c := range map[string]struct {
		data []byte
		code int
	}{
		"an unknown opcode": {clientFrame(0x83, nil), 1002},
		"no mask":           {[]byte{finalBinary, 0}, 1002},
		"endless empty parts": {
			append(clientFrame(firstOfMany, nil), bytes.Repeat(clientFrame(continuation, nil), 20_000)...), 1008,
		},
	} {
		racetest.Bubble(t, func(t *testing.T) {
			h := newHost(netsync.ServerConfig{Limits: netsync.Limits{MessageSize: 1000, ByteRate: 1000}})
			defer h.Close()
			conn, _, err := newNetwork(t, h.server).dialer().Dial("ws://game.test?session=0123456789abcdef", nil)
			check(err)
			defer conn.Close()
			conn.SetPingHandler(func(string) error { return nil }) // a pipe has no room for a pong
			conn.SetCloseHandler(func(int, string) error { return nil })
			h.Step()
			go func() { _, _ = conn.NetConn().Write(c.data) }()
			check(conn.SetReadDeadline(time.Now().Add(time.Second)))
			for err == nil {
				_, _, err = conn.ReadMessage()
			}
			synctest.Wait()
			h.Step()
			if !websocket.IsCloseError(err, c.code) || h.server.Stats().Dropped != 1 || len(h.server.Peers()) != 0 {
				t.Errorf("%s: it ended with %v, %d peers and %+v", name, err, len(h.server.Peers()), h.server.Stats())
			}
		})
	}
}
