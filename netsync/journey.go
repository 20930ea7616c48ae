package netsync

import (
	"cmp"
	"slices"

	"github.com/driftless/driftless/internal/predict"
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
	// After an arrival, a client keeps what only its former worker has sent until it has had its keyframes: for leastSettling
	// at the least, since this worker hears of a neighbour's new entity a little later, and mostSettling at the most.
	leastSettling, mostSettling = 0.25, 15
	// longestWait is how long a visitor, or a client that has departed, is served.
	longestWait = 15
	// overlap is how long after a move the client may still have something from its other worker.
	overlap = 1.5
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
	told bool
	// settling says that the client has not been told to drop what only its former worker has sent. It arrived at arrivedAt.
	settling  bool
	arrivedAt timeline.Tick
	// formerLag is how far ahead that worker's stamps were, until this one has overtaken them at overtakeAt.
	formerLag  timeline.Ticks
	overtakeAt timeline.Tick
}

// hidden says that the game does not have the peer, not yet or no longer.
func (p *Peer) hidden() bool { return p.journey.stage == departed || p.journey.stage == visiting }

func (p *Peer) enter(stage journeyStage) {
	p.journey.stage, p.journey.since, p.journey.told = stage, p.server.now(), false
	// What a departed client may know is up to its next worker.
	p.reader.Numbered, p.reader.Sealed = stage != atHome, stage == departed
}

// inStage reports whether the peer has been in its stage for some seconds.
func (p *Peer) inStage(seconds float64) bool {
	return p.server.now() >= p.journey.since.Plus(p.server.schedule.Seconds(seconds))
}

func moveLine(move wire.Move) *wire.Message { return &wire.Message{Type: wire.TypeMove, Move: &move} }

// invite gives the client a ticket.
func (p *Peer) invite(to travel.Worker) {
	s, j := p.server, &p.journey
	focus, _ := s.ID(cmp.Or(p.focus, p.firstOwned()))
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

// travelOn follows the peer's snapshot, or its turn for one. settled says that nothing waits to be sent to it.
func (p *Peer) travelOn(settled bool) {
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
		if !j.told && p.conn != nil && p.inStage(leastVisit) && (settled || p.inStage(mostVisit)) {
			j.told = true
			p.conn.sendLine(moveLine(wire.Move{Step: wire.MoveReady, Proof: s.listener.travel.key.Proof(j.sealed)}))
		}
	case arrived:
		// A playback line is the first that a client sends.
		if p.playback.Features != 0 && p.inStage(overlap) {
			p.enter(atHome)
		}
	}
	if j.settling {
		p.settle(settled)
	}
	if j.formerLag > 0 {
		p.overtake()
	}
	if p.hidden() && p.inStage(longestWait) && j.stage == visiting {
		p.end(closeRefused, "the client's entities have not come")
	} else if p.hidden() && p.inStage(longestWait) {
		p.end(closeRestart, "the client's entities have gone to a worker that it has not reached")
	}
}

// settle has a client that has arrived despawn the entities that this worker has not sent it, when it is time.
func (p *Peer) settle(hasKeyframes bool) {
	s, j, wait := p.server, &p.journey, float64(mostSettling)
	if hasKeyframes {
		wait = leastSettling
	} else {
		p.doubtView()
	}
	if s.now() < j.arrivedAt.Plus(s.schedule.Seconds(wait)) {
		return
	}
	j.settling = false
	line := moveLine(wire.Move{Step: wire.MoveSettled})
	line.Tick = float64(p.reader.EndUnsent())
	p.reader.Tell(line)
}

// doubtView excuses the client's mispredictions for as long as its former worker's points can shape a path.
// A slowed entity's are up to a lag ahead, and a few lags apart.
func (p *Peer) doubtView() {
	if s := p.server; p.controller != nil {
		p.controller.Doubt(float64(s.now().Plus(s.schedule.Seconds(overlap) + (1+predict.PointsBefore)*p.journey.formerLag)))
	}
}

// overtake repeats what changed around a move, once the former worker's stamps have passed.
func (p *Peer) overtake() {
	s, j := p.server, &p.journey
	if p.playback.Features != 0 { // the client no longer reads its former worker
		j.overtakeAt = min(j.overtakeAt, s.now().Plus(j.formerLag+s.schedule.Seconds(leastSettling)))
	}
	if s.now() >= j.overtakeAt {
		p.reader.Repeat(j.arrivedAt.Plus(-2*j.formerLag - s.schedule.Seconds(overlap)))
		j.formerLag = 0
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
	return p.journey.stage == departed && !p.inStage(overlap) && slices.Contains(p.journey.entities, id)
}
