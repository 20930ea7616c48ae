package netsync_test

import (
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

func TestAClientWithinTheLimitsSurvivesWhatWaitedForItsLink(t *testing.T) {
	for name, c := range map[string]struct {
		limits       netsync.Limits
		input        bool
		frames, size int // from one to the next, and of the payload
		poseRate     float64
		outage       time.Duration
	}{
		"small events":             {frames: 3, size: 300, outage: 8 * time.Second},
		"the largest events":       {frames: 300, size: 64 << 10, outage: 28 * time.Second},
		"events at a low rate":     {limits: netsync.Limits{EventRate: 2}, frames: 30, outage: 20 * time.Second},
		"large inputs":             {input: true, frames: 12, size: 60_000, outage: 14 * time.Second},
		"inputs at a low rate":     {limits: netsync.Limits{MessageRate: 20}, input: true, frames: 6, poseRate: 1, outage: 20 * time.Second},
		"poses":                    {limits: netsync.Limits{MessageRate: 30}, frames: 60, poseRate: 20, outage: 14 * time.Second},
		"a long time to resume in": {limits: netsync.Limits{Resume: time.Hour, Idle: time.Hour}, frames: 60, size: 12_000, outage: 2 * time.Minute},
	} {
		for _, stall := range []bool{false, true} {
			r := newRig(t, netsync.ServerConfig{Relay: true, Limits: c.limits})
			p := r.join(netsync.ClientConfig{PoseRate: c.poseRate}, 20*ms, 0)
			p.walk(1)
			frame, sent, payload := 0, 0, make([]byte, c.size)
			p.drawn = func(float64) {
				frame++
				if frame%c.frames != 0 {
					return
				}
				if c.input {
					must(p.client.Input(payload))
				} else {
					check(p.client.Emit(ecs.Entity{}, "e", payload))
				}
				sent++
			}
			r.run(2 * time.Second)
			if stall {
				p.up.stalled = true
				r.run(c.outage)
				p.up.stalled = false
			} else {
				p.cut()
				r.run(c.outage)
				p.connect()
			}
			r.run(2 * time.Second)
			p.drawn = nil
			r.run(time.Second)
			if arrived := len(r.messages(netsync.Input)) + len(r.messages(netsync.Emitted)); arrived != sent || sent == 0 || !p.client.Connected() {
				t.Errorf("%s, stall %v: %d of %d arrived, and the client says %v", name, stall, arrived, sent, p.client.Err())
			}
		}
	}
}

func TestAFlooderGetsNoMoreThanItsRate(t *testing.T) {
	// The allowance is 300 at first, and 60 for each second that is saved.
	for _, c := range []struct {
		away bool
		most int
	}{{false, 300}, {true, 300 + 10*60}} {
		for events, allowed := range map[int]bool{c.most: true, c.most + 30: false} {
			r := newRig(t, netsync.ServerConfig{})
			p := r.joinClean()
			r.run(20 * time.Second)
			if c.away {
				p.cut()
				r.run(10 * time.Second)
				p.connect()
				r.run(100 * ms)
			}
			p.up.to.Put(text("%s", strings.Repeat(`{"type":"event","world":true,"tick":1,"name":"x"}`+"\n", events)), r.now)
			r.run(200 * ms)
			if p.client.Connected() != allowed {
				t.Errorf("%+v: after %d events the client says %v", c, events, p.client.Err())
			}
		}
	}
}
