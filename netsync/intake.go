package netsync

import (
	"math"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// maxPoseRate is the most poses a second that a client sends of one entity. A server may
// run at half its rate, and so meet twice as many in a tick.
const maxPoseRate = 240

// takeIn deals with every connection and message that has arrived. If the game has polled in this tick, it leaves
// those of a client that is ready to depart, since the game could not act on them while it has that client's entities.
func (s *Server) takeIn(now time.Time, polled bool) {
	s.declareVariables()
	s.relay.Step(now)
	for p := range s.peers.all {
		p.takeIn(now, polled && p.journey.stage == ready)
	}
	admission := s.listener.admission
	for _, conn := range admission.Collect() {
		// A client that has come and gone already still joins and leaves, unless
		// its connection never worked.
		closed := conn.closed()
		if (closed == nil || s.peers.bySession[conn.session] == nil && closed.Code != closeBroken) && s.port.admits(conn) {
			admission.Attach(conn)
			s.connect(conn, now)
		} else {
			admission.Discard(conn)
		}
	}
	s.evictAbandoned(now)
}

// declareVariables keeps up with the game's. A connection's variables are fixed by
// its welcome, so one more means that each client must resume.
func (s *Server) declareVariables() {
	variables := s.system.Store().Variables()
	if len(variables) == len(s.streamConfig.Vars) {
		return
	}
	s.streamConfig.Vars = declarations(variables)
	s.replicas.Declare(variables, s.streamConfig.Vars)
	s.restartConnections("the server has declared more variables")
}

// restartConnections has every client resume, and so get a new config.
func (s *Server) restartConnections(reason string) {
	for p := range s.peers.all {
		if p.conn != nil {
			p.conn.close(closeRestart, reason)
		}
	}
}

func declarations(variables []*interp.Variable) []wire.Declaration {
	list := make([]wire.Declaration, len(variables))
	for i, v := range variables {
		list[i] = wire.Declaration{Name: v.Name(), Kind: v.Kind(), Latch: v.Latch()}
	}
	return list
}

func (p *Peer) takeIn(now time.Time, leaveInbox bool) {
	p.beginSteps(now)
	if p.conn != nil && !leaveInbox {
		if closed := p.readInbox(); closed != nil || p.ending != nil {
			p.goAway(closed, now)
		}
	}
	p.finishSteps()
	p.noteAnswers()
	if p.conn != nil {
		return
	}
	if p.ending == nil && now.Sub(p.awaySince) > p.server.config.Limits.Resume {
		p.ending = &CloseError{closeBroken, "it did not resume in time"}
	}
	if p.ending != nil {
		p.leave()
	}
}

// noteAnswers tells the relay what it needs to tell a silent owner from a stalled link.
func (p *Peer) noteAnswers() {
	p.owner.Answered = timeline.Forever
	if p.conn != nil && p.conn.roundTrip.Measured() {
		arrived, _ := p.conn.flow.Arrived()
		p.owner.Answered = timeline.Tick(arrived).Plus(p.server.schedule.Lag)
	}
	// A client of the binary protocol is a whole one, and not a few lines that print JSON.
	if p.conn != nil && p.conn.hello.Protocol == Binary {
		p.owner.MarksRests = true
	}
}

// readInbox returns why the connection has closed, if it has.
func (p *Peer) readInbox() *CloseError {
	s := p.server
	poses := len(p.owner.Owned()) * int(math.Ceil(2*maxPoseRate/s.time.TickRate))
	traffic, closed := p.conn.collect(&s.inbox, poses)
	p.count(traffic)
	p.noteRoundTrip()
	if p.conn.roundTrip.Measured() || len(s.inbox) > 0 {
		p.resumption.ConfirmWelcome()
	}
	for i := 0; i < len(s.inbox) && p.ending == nil; i++ {
		m := &s.inbox[i]
		if p.hidden() && m.Type != wire.TypeAck {
			continue // the client sends it again to the worker that has its entities
		}
		switch m.Type {
		case wire.TypeMove:
			p.takeMove(m.Move)
		case wire.TypeWaypoint:
			p.takeWaypoint(m)
		case wire.TypeCommand:
			p.takeCommand(&m.command)
		case wire.TypeOwn:
			s.replicas.Answered(p.owner, m.ID, m.Seq)
		case wire.TypeAck:
			_, arrived := p.conn.flow.Arrived()
			p.conn.receipts.Take(m.Tick, float64(p.reader.Sent()), arrived)
		case wire.TypePlayback:
			p.playback = *m.Playback
			p.takeFeatures(m.Playback.Features)
		default:
			p.takeInput(&m.Message)
		}
	}
	p.releaseRead()
	return closed
}

func (p *Peer) takeWaypoint(m *clientMessage) {
	taken, err := p.server.relay.Take(p.owner, &m.Message, m.at)
	if err != nil {
		p.end(closeMalformed, err.Error())
	} else if !taken {
		p.count(Traffic{RefusedPoses: 1})
	}
}

// takeInput takes an input or an event, unless a resuming client has sent it twice.
func (p *Peer) takeInput(m *wire.Message) {
	if !p.sequence.Receive(m.Seq) {
		return
	}
	s := p.server
	if m.Type == wire.TypeInput {
		s.post(Message{Type: Input, Peer: p, Entity: p.firstEntity(), Data: m.Data, RenderTick: m.Tick}, m.Seq)
		return
	}
	i := s.sender.Entities.Find(m.ID)
	owns := p.moves(i)
	var about ecs.Entity
	if s.replicas.Living(i) && (owns || p.reader.Slots.Has(i)) {
		about = s.replicas.Entity(i)
	}
	if s.config.Relay && (owns || m.ID == 0) {
		// An owner's event belongs with its newest pose, which is ahead.
		s.queueEvent(send.Event{About: i, From: p.reader}, max(s.now(), s.sender.Log.NewestTick(i)), m.Name, m.Data)
	}
	s.post(Message{Type: Emitted, Peer: p, Entity: about, Name: m.Name, Data: m.Data, RenderTick: m.Tick}, m.Seq)
}
