package netsync

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/travel"
	"github.com/driftless/driftless/internal/wire"
)

// This file is a peer's part in a move to another worker. Package travel has the steps of one.

// Times are in seconds.
const (
	// ticketLife is how long a client has to get ready, and retryMove how long it then stays before it is asked again.
	ticketLife, retryMove = 5, 5
	// A move is called off once it has not been wanted for lapse.
	lapse = 1
	// A visitor is ready when it has had its keyframes, but after leastVisit at the earliest, so that its rewinds
	// have a past, and mostVisit at the latest.
	leastVisit, mostVisit = 0.3, 2
	// longestWait is how long a visitor, or a client that has departed, is served.
	longestWait = 15
)

// journeyStage is how far a peer is in a move:
//
//	atHome ──▶ invited ──▶ ready ──▶ departed      at its own worker
//	visiting ──▶ arrived ──▶ atHome                at the next
type journeyStage uint8

const (
	atHome journeyStage = iota
	invited
	ready
	departed
	visiting
	arrived
)

type journey struct {
	stage journeyStage
	// since is when the stage began, and wantedAt when the move was last asked for. No move starts before notBefore.
	since, wantedAt, notBefore timeline.Tick
	to                         travel.Worker
	ticket                     *travel.Ticket
	sealed                     string
	// entities are those that a hidden peer has at another worker.
	entities []uint64
	// told says that a visitor's connection has had its proof, or that a peer has been told that it has departed.
	told    bool
	arrival travel.Arrival
}

// hidden says that the game does not have the peer, not yet or no longer.
func (p *Peer) hidden() bool { return p.journey.stage == departed || p.journey.stage == visiting }

func (p *Peer) enter(stage journeyStage) {
	p.journey.stage, p.journey.since, p.journey.told = stage, p.server.now(), false
	p.reader.Sealed = stage == departed // what such a client may know is up to its next worker
	p.numberEvents()
}

// numberEvents gives events their numbers for as long as another worker may send them too.
func (p *Peer) numberEvents() {
	p.reader.Numbered = p.journey.stage != atHome || p.journey.arrival.Numbers()
}

// tookUp reports whether the client reads this worker as its own. A playback line is the first that it then sends.
func (p *Peer) tookUp() bool { return p.playback.Features != 0 }

// inStage reports whether the peer has been in its stage for some seconds.
func (p *Peer) inStage(seconds float64) bool {
	return p.server.now() >= p.journey.since.Plus(p.server.schedule.Seconds(seconds))
}

func moveLine(move wire.Move) *wire.Message { return &wire.Message{Type: wire.TypeMove, Move: &move} }

// invite gives the client a ticket.
func (p *Peer) invite(to travel.Worker) {
	s, j := p.server, &p.journey
	focus, _ := s.ID(p.focusEntity())
	j.to, j.ticket = to, &travel.Ticket{
		Peer: p.ID(), To: to.Boot, Until: float64(s.now().Plus(s.schedule.Seconds(ticketLife))),
		Focus: focus, X: p.viewer.X, Y: p.viewer.Y, SendRate: p.playback.SendRate,
	}
	pawns := p.party()[len(p.owner.Owned()):]
	j.ticket.Pawns = pawns[:min(len(pawns), travel.MaxPawns)]
	j.sealed = s.listener.travel.key.Seal(j.ticket, p.conn.hello.bearer())
	p.enter(invited)
	p.reader.Tell(moveLine(wire.Move{Step: wire.MoveGo, URL: to.Address, Ticket: j.sealed}))
}

// stay calls a move off, and allows no other for some seconds.
func (p *Peer) stay(seconds float64) {
	p.enter(atHome)
	p.journey.notBefore = p.server.now().Plus(p.server.schedule.Seconds(seconds))
	p.reader.Tell(moveLine(wire.Move{Step: wire.MoveStay}))
}

// takeMove takes a client's word that it is ready. One for an earlier ticket may still have been on its way.
func (p *Peer) takeMove(move *wire.Move) {
	if p.journey.stage == invited && move.Step == wire.MoveReady && p.server.listener.travel.key.Proves(move.Proof, p.journey.sealed) {
		p.enter(ready)
	}
}

// travelOn follows the peer's snapshot, or its turn for one. caughtUp says that nothing waits to be sent to it.
func (p *Peer) travelOn(caughtUp bool) {
	s, j := p.server, &p.journey
	switch j.stage {
	case invited, ready:
		if s.now() > j.wantedAt.Plus(s.schedule.Seconds(lapse)) {
			p.stay(0)
		} else if float64(s.now()) > j.ticket.Until {
			s.config.Logger.Info("a client does not reach the next worker, and stays", "peer", p.ID(), "address", j.to.Address)
			p.stay(retryMove)
		}
	case departed:
		if !j.told && !p.reader.Queue.Waits() {
			p.tellLeft()
		}
	case visiting:
		if !j.told && p.conn != nil && p.inStage(leastVisit) && (caughtUp || p.inStage(mostVisit)) {
			j.told = true
			p.conn.sendLine(moveLine(wire.Move{Step: wire.MoveReady, Proof: s.listener.travel.key.Proof(j.sealed)}))
		}
	case arrived:
		if p.tookUp() && p.inStage(travel.Overlap) {
			p.enter(atHome)
		}
	}
	p.followArrival(caughtUp)
	if p.hidden() && p.inStage(longestWait) && j.stage == visiting {
		p.end(closeRefused, "the client's entities have not come")
	} else if p.hidden() && p.inStage(longestWait) {
		p.end(closeRestart, "the client's entities have gone to a worker that it has not reached")
	}
}

// followArrival gives a client that has arrived what it is owed, when that is due.
func (p *Peer) followArrival(caughtUp bool) {
	arrival, now := &p.journey.arrival, p.server.now()
	if p.tookUp() {
		arrival.TakeUp(now)
	}
	if arrival.Settling() && !caughtUp {
		p.doubtView()
	}
	if arrival.Settles(now, caughtUp) {
		line := moveLine(wire.Move{Step: wire.MoveSettled})
		line.Tick = float64(p.reader.EndUnsent())
		p.reader.Tell(line)
	}
	if changedSince, ok := arrival.Overtakes(now); ok {
		p.reader.Repeat(changedSince)
	}
	if arrival.Numbers() && p.conn != nil {
		arrival.Deliver(now, travel.Delivery{Sent: p.reader.Sent(), Read: timeline.Present(p.conn.receipts.Read()), Waits: p.reader.Queue.Waits()})
		p.numberEvents()
	}
}

// doubtView excuses the client's mispredictions for as long as its former worker's points can shape a path.
func (p *Peer) doubtView() {
	if p.controller != nil {
		p.controller.Doubt(float64(p.journey.arrival.DoubtUntil(p.server.now())))
	}
}

func (p *Peer) tellLeft() {
	p.journey.told = true
	p.reader.Tell(moveLine(wire.Move{Step: wire.MoveLeft}))
}

// tellArrived goes on each connection until the client has taken one up.
func (p *Peer) tellArrived() {
	m := moveLine(wire.Move{Step: wire.MoveArrived, IDs: p.reader.Introduced()})
	m.Seq, m.Move.IDs = p.sequence.Received(), m.Move.IDs[:min(len(m.Move.IDs), wire.MaxMoveIDs)]
	p.conn.sendLine(m)
}

// stillHas reports whether an entity is one that the client has only just taken to another worker.
func (p *Peer) stillHas(id uint64) bool {
	return p.journey.stage == departed && !p.inStage(travel.Overlap) && slices.Contains(p.journey.entities, id)
}
