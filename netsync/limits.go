package netsync

import (
	"cmp"
	"fmt"
	"time"

	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/wire"
)

// Limits bounds what clients can cost a server. A zero means the default.
type Limits struct {
	// Clients bounds the players, with those that may still resume: 4096.
	Clients int
	// ClientsPerAddress bounds those from one public IPv4 address or IPv6 /64:
	// 64, for a household or a school. Loopback, private addresses and
	// 100.64.0.0/10, which is where a reverse proxy is, have no bound of their own.
	ClientsPerAddress int
	// Abandoned bounds the players that have been away for four times as long as
	// they have played: 2048. Beyond the first 8, they also get no more than half
	// of the places that the other players leave. Past that, those that have played
	// the least leave early, and sooner if many are from one address and identity.
	Abandoned int
	// Visible bounds the entities that one client sees: 4096. The nearest get
	// the free places. Its own, their containers and those always sent come on top.
	Visible int
	// Owned bounds the entities that one client owns or controls: 64.
	Owned int

	// MessageSize bounds a client's message, in bytes: 128 KiB, which holds the
	// largest payload in either protocol.
	MessageSize int
	// MessageRate bounds a client's messages per second: 300. ByteRate bounds
	// their bytes per second: 512 KiB. EventRate bounds its events per second,
	// which a relay multiplies: 60, where each 256 bytes of payload or of text
	// in a variable count as one more. Five seconds' worth may come at once.
	// After a stall or an outage, so may all that was allowed during it.
	MessageRate, ByteRate, EventRate int
	// Backlog bounds the events that a client has not acknowledged, in bytes:
	// 4 MiB. Emit refuses a burst that would exceed it. The session ends of a client
	// that is past it and has stopped reading, or is past twice as much. A relay
	// keeps as much again of other clients' events, and drops what exceeds that.
	Backlog int
	// Bandwidth, if set, bounds the bytes a second that one client is sent, and
	// must be 1,000 or more. Without it, each gets what its link can carry.
	Bandwidth int

	// Handshake bounds the upgrade to a websocket: 10 s.
	Handshake time.Duration
	// Idle is how long a client may fail to keep up or to answer: 45 s.
	Idle time.Duration
	// Resume is how long a disconnected player is kept: 30 s. With interp.Off
	// none is kept.
	Resume time.Duration
}

func (l *Limits) forSessions() session.Limits {
	return session.Limits{
		Sessions: l.Clients, SessionsPerAddress: l.ClientsPerAddress,
		Rates: session.Rates{
			Messages: l.MessageRate, Bytes: l.ByteRate, Events: l.EventRate, MessageSize: l.MessageSize,
			OutageSeconds: l.Idle.Seconds() + max(l.Resume, 0).Seconds(),
		},
	}
}

func (l Limits) withDefaults() (Limits, error) {
	for _, n := range []struct {
		name           string
		value          *int
		standard, most int
	}{
		{"Clients", &l.Clients, 4096, 1 << 20},
		{"ClientsPerAddress", &l.ClientsPerAddress, 64, 1 << 20},
		{"Abandoned", &l.Abandoned, 2048, 1 << 20},
		{"Visible", &l.Visible, 4096, wire.MaxSlots},
		{"Owned", &l.Owned, 64, maxRecords / 2},
		{"MessageSize", &l.MessageSize, 128 << 10, maxSnapshot},
		{"MessageRate", &l.MessageRate, 300, 1 << 20},
		{"ByteRate", &l.ByteRate, 512 << 10, 1 << 28},
		{"EventRate", &l.EventRate, 60, 1 << 20},
		{"Backlog", &l.Backlog, 4 << 20, maxSnapshot / 4},
	} {
		*n.value = cmp.Or(*n.value, n.standard)
		if *n.value < 1 || *n.value > n.most {
			return l, fmt.Errorf("the setting Limits.%s is %d: it must be from 1 to %d", n.name, *n.value, n.most)
		}
	}
	if l.Bandwidth != 0 && l.Bandwidth < 1000 {
		return l, fmt.Errorf("the setting Limits.Bandwidth is %d: it must be 0, or at least 1000 bytes a second", l.Bandwidth)
	}
	l.Handshake = cmp.Or(l.Handshake, 10*time.Second)
	l.Idle = cmp.Or(l.Idle, 45*time.Second)
	l.Resume = cmp.Or(l.Resume, 30*time.Second)
	if l.Handshake < 0 || l.Idle < 0 {
		return l, fmt.Errorf("the setting Limits.Handshake is %v and Limits.Idle is %v: neither may be negative", l.Handshake, l.Idle)
	}
	return l, nil
}
