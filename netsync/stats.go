package netsync

import (
	"math"
	"sync"
	"time"
)

// Traffic counts what has passed between a server and its clients.
type Traffic struct {
	// BytesSent and BytesReceived count the payloads of messages, and the headers and copies that datagrams add.
	BytesSent, BytesReceived uint64
	// Snapshots were sent, and Skipped were not because the client was behind.
	Snapshots, Skipped uint64
	// Updates counts the waypoints in the snapshots.
	Updates uint64
	// RefusedPoses counts owners' waypoints that were dropped: by CheckPose, for
	// an entity not theirs, or because a teleport had overtaken them.
	RefusedPoses uint64
	// Lowered counts the times that an entity's rate was lowered to fit a client's link.
	Lowered uint64
	// DroppedEvents counts one client's relayed events and step effects that were not passed on to
	// another, whose link was too far behind with them.
	DroppedEvents uint64
	// Inputs counts the inputs that arrived, each once.
	Inputs uint64
	// ClampedRewinds counts the views from [Peer.Rewind] that were clamped.
	ClampedRewinds uint64
	// Commands counts those that were run, and IdleSteps the steps that were run with none.
	// DroppedCommands came too early, or after the grace.
	Commands, IdleSteps, DroppedCommands uint64
	// DroppedDatagrams counts those that were malformed, repeated or far from the others.
	DroppedDatagrams uint64
}

func (t *Traffic) add(more Traffic) {
	t.BytesSent += more.BytesSent
	t.BytesReceived += more.BytesReceived
	t.Snapshots += more.Snapshots
	t.Skipped += more.Skipped
	t.Updates += more.Updates
	t.RefusedPoses += more.RefusedPoses
	t.Lowered += more.Lowered
	t.DroppedEvents += more.DroppedEvents
	t.Inputs += more.Inputs
	t.ClampedRewinds += more.ClampedRewinds
	t.Commands += more.Commands
	t.IdleSteps += more.IdleSteps
	t.DroppedCommands += more.DroppedCommands
	t.DroppedDatagrams += more.DroppedDatagrams
}

// ServerStats is a server's state and its totals since it was made.
type ServerStats struct {
	// Clients are those connected now, and Entities those replicated now.
	Clients, Entities int
	// Joined counts new peers, and Resumed their later connections.
	Joined, Resumed uint64
	// Refused counts clients that were not let in, and Dropped those closed for
	// bad messages or for being too slow.
	Refused, Dropped uint64
	// Ticks counts calls of Update, and TickTime is the time in them.
	Ticks    uint64
	TickTime time.Duration
	Traffic

	// Away counts the players that are disconnected now, and may resume.
	Away int
	// Evicted counts the players that left early because of [Limits.Abandoned].
	Evicted uint64
	// Draining says that [Server.Drain] has been called.
	Draining bool
	// TickTimes has the time of each Update. RoundTrips and Delays have those of
	// [PeerStats], from each connected client once a second.
	TickTimes, RoundTrips, Delays Histogram
	// DatagramClients counts the clients whose snapshots go in datagrams, once a second.
	DatagramClients int
}

// Stats returns the figures as of the last Update.
func (s *Server) Stats() ServerStats {
	stats := s.published.load()
	stats.Refused = s.listener.refused.Load()
	stats.Draining = s.listener.admission.Draining()
	return stats
}

// measure counts an Update that is about to end.
func (s *Server) measure(began time.Time) {
	stats := &s.stats
	stats.Away = s.peers.absences.Len()
	if stats.Ticks%uint64(max(math.Round(s.time.TickRate), 1)) == 0 {
		stats.DatagramClients = 0
		for p := range s.peers.all {
			if p.getsDatagrams() {
				stats.DatagramClients++
			}
			if p.conn != nil && p.conn.roundTrip.Measured() {
				stats.RoundTrips.observe(p.roundTrip())
				stats.Delays.observe(min(p.delay(), time.Minute)) // a client can claim any
			}
		}
	}
	took := s.config.Now().Sub(began)
	stats.Ticks++
	stats.TickTime += took
	stats.TickTimes.observe(took)
}

// publishedStats is the copy of a server's figures that any goroutine may read.
type publishedStats struct {
	mu    sync.Mutex
	stats ServerStats
}

func (p *publishedStats) store(stats *ServerStats) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stats = *stats
}

func (p *publishedStats) load() ServerStats {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.stats
}

// PeerStats is one client's state and its totals since it joined.
type PeerStats struct {
	// Connected is false while it is away.
	Connected bool
	// RoundTrip is the smoothed time that a ping takes.
	RoundTrip time.Duration
	// Delay is how far its render tick trails a snapshot as that arrives.
	Delay time.Duration
	// SendOffset is how long after the start of Update its snapshot is due.
	SendOffset time.Duration
	// SendRate is its snapshots per second.
	SendRate float64
	// RelayOffset is the ticks added to the stamps of its own waypoints.
	RelayOffset float64
	// Visible is how many entities it sees.
	Visible int
	// Capped says that its sight is full, so that Limits.Visible may be hiding others.
	Capped bool
	// Slowed is how many of the entities that it sees go at less than its SendRate.
	Slowed int
	// Bandwidth is the bytes a second that its link has been found to carry, or
	// Limits.Bandwidth if that is less. It is 0 while no bound is known.
	Bandwidth float64
	// Datagrams says that its snapshots go in datagrams now.
	Datagrams bool
	Traffic
}

// Stats returns the client's figures.
func (p *Peer) Stats() PeerStats {
	return PeerStats{
		Connected: p.conn != nil, RoundTrip: p.roundTrip(), Delay: p.delay(), SendOffset: p.offset,
		SendRate: p.sendRate(), RelayOffset: float64(p.owner.Offset()), Visible: p.reader.Slots.Len(), Capped: p.capped(),
		Slowed: p.reader.Slots.Slowed(), Bandwidth: p.bandwidth(), Datagrams: p.getsDatagrams(), Traffic: p.traffic,
	}
}

func (p *Peer) getsDatagrams() bool { return p.conn != nil && p.conn.detour().Trusted() }

func (p *Peer) bandwidth() float64 {
	if p.conn == nil || math.IsInf(p.conn.flow.Rate(), 1) {
		return 0
	}
	return p.conn.flow.Rate() * p.conn.expansion()
}

// ClientStats is a client's state and its totals since it was made.
type ClientStats struct {
	// BytesSent and BytesReceived count the payloads of messages, and the headers and copies that datagrams add.
	BytesSent, BytesReceived uint64
	// Updates counts the waypoints in the Snapshots.
	Snapshots, Updates uint64
	Reconnects         uint64
	// Moves counts the times that it has followed its entities to another worker.
	Moves uint64
	// Tick is that of the newest snapshot.
	Tick float64
	// Delay is what the clock aims at. See [interp.Clock.Delay].
	Delay time.Duration
	// Commands counts those that it has made, and Mispredictions the times that it had to run them
	// again. Of those, Unexplained had the cause "impure" or "unknown", and so show a fault of the game's.
	Commands, Mispredictions, Unexplained uint64
	LastMisprediction                     Misprediction
	// Datagrams says that the client uses them now, and DroppedDatagrams is as in [Traffic].
	Datagrams        bool
	DroppedDatagrams uint64
}

// Stats returns the figures as of the last Update.
func (c *Client) Stats() ClientStats {
	stats := c.stats
	stats.Datagrams = c.conn != nil && c.conn.detour().Trusted()
	stats.Delay = c.receiver.Clock().Delay()
	if c.prediction.Client != nil {
		stats.Commands = c.prediction.Commands
	}
	return stats
}
