package netsync_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/driftless/driftless/netsync"
)

// newUnpolledRig has a relay whose game never polls.
func newUnpolledRig(t *testing.T) *rig {
	r := newRig(t, netsync.ServerConfig{})
	r.host = &host{stage: newStage(20)}
	r.server = must(netsync.NewServer(r.World, &netsync.ServerConfig{Relay: true, Now: r.clock}))
	r.AddSystem(r.server)
	return r
}

func TestInputsThatAreDroppedAreNotAckedAndJamNothing(t *testing.T) {
	for _, protocol := range []netsync.Protocol{netsync.Binary, netsync.JSON} {
		r := newUnpolledRig(t)
		p := r.join(netsync.ClientConfig{Protocol: protocol}, 50*ms, 0)
		var last uint64
		p.game = func() { last = must(p.client.Input(nil)) }
		r.run(5 * time.Second)
		p.cut()
		r.run(time.Second)
		p.connect()
		r.run(5 * time.Second)
		if p.client.Acked() != 0 || last < 600 {
			t.Errorf("%d of %d are acknowledged, and none was read", p.client.Acked(), last)
		}
		p.game = nil
		r.run(200 * ms)
		r.server.Poll()
		r.run(200 * ms)
		if p.client.Acked() != last {
			t.Errorf("%d of %d are acknowledged after a poll", p.client.Acked(), last)
		}
	}
}

func TestAClientWithoutDropsIsAckedOnlyToKeepItFromJamming(t *testing.T) {
	for count, acked := range map[int]bool{63: false, 64: true} {
		r := newUnpolledRig(t)
		line := must(r.server.Accept(netsync.Hello{Protocol: netsync.JSON}))
		for seq := range count {
			line.Put(text(`{"type":"input","render_tick":1,"seq":%d}`, seq+1), r.now)
		}
		var heard []byte
		for range 30 {
			r.run(50 * ms)
			for p, ok := line.Take(); ok; p, ok = line.Take() {
				heard = append(heard, p.Data...)
				if p.Type == netsync.PingPacket {
					line.Put(netsync.Packet{Type: netsync.PongPacket, Data: p.Data}, r.now)
				}
			}
		}
		if bytes.Contains(heard, []byte(`"ack":`)) != acked || bytes.Contains(heard, []byte("dropped")) {
			t.Errorf("after %d inputs it heard %s", count, heard)
		}
	}
}
