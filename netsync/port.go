package netsync

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/session"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/travel"
	"github.com/driftless/driftless/internal/wire"
)

// portHatch gives package mesh the server's port, and exports nothing.
type portHatch = driver.Hatch[travel.Port] //nolint:unused // driver.Open reads it

// travelConfig is set before a worker's server has clients, and never changes. Without a key no client comes or goes.
type travelConfig struct {
	key  travel.Key
	boot uint64
}

func (h *Hello) bearer() travel.Bearer {
	return travel.Bearer{Session: h.Session, Identity: h.Identity}
}

// openTicket checks all of a client's ticket that needs no tick.
func (c *travelConfig) openTicket(hello *Hello) *session.Refusal {
	if hello.sealedTicket == "" {
		return nil
	}
	if c.key != nil {
		hello.ticket = c.key.Open(hello.sealedTicket, hello.bearer())
	}
	if hello.ticket == nil || hello.ticket.To != c.boot {
		return &session.Refusal{Status: http.StatusForbidden, Reason: "the ticket is not for this client at this worker"}
	}
	return nil
}

// port is a server's [travel.Port].
type port struct {
	server *Server
	// used has the tickets that have been used and could still be.
	used map[ticketName]bool
	// elsewhere has the visitors and the peers that have departed, by the entities that they have at another worker.
	elsewhere map[uint64]*Peer
}

type ticketName struct {
	peer  uint64
	until float64
}

func nameOf(t *travel.Ticket) ticketName { return ticketName{t.Peer, t.Until} }

// Open is that of a [travel.Port].
func (o *port) Open(key travel.Key, boot uint64, nextID func() uint64) {
	o.used, o.elsewhere = map[ticketName]bool{}, map[uint64]*Peer{}
	o.server.listener.travel, o.server.replicas.IDs = travelConfig{key, boot}, nextID
}

// admits is for a connection that is about to be attached. It makes way for a visitor, or closes the connection.
func (o *port) admits(conn *serverConn) bool {
	s, ticket := o.server, conn.hello.ticket
	known := s.peers.bySession[conn.session]
	if ticket == nil || known != nil && known.visitsWith(ticket) {
		return true
	}
	maps.DeleteFunc(o.used, func(t ticketName, _ bool) bool { return t.until < float64(s.now()) })
	former := s.peers.byID[ticket.Peer]
	if o.used[nameOf(ticket)] || ticket.Until < float64(s.now()) || known != former || former != nil && !former.hidden() {
		conn.close(closeRefused, "the ticket has been used, or is too old")
		return false
	}
	o.used[nameOf(ticket)] = true
	if former != nil { // the client is back before its last visit or stay has ended
		former.end(closeReplaced, "a newer connection has a ticket")
		if former.conn != nil {
			former.disconnect()
		}
		former.leave()
	}
	return true
}

// visitsWith says whether the peer came with a ticket, and its client has yet to take it up.
func (p *Peer) visitsWith(ticket *travel.Ticket) bool {
	j := &p.journey
	return (j.stage == visiting || j.stage == arrived && !p.tookUp()) && nameOf(j.ticket) == nameOf(ticket)
}

// visit starts a new peer as a visitor.
func (o *port) visit(p *Peer, hello *Hello) {
	p.journey.ticket, p.journey.sealed = hello.ticket, hello.sealedTicket
	p.enter(visiting)
	p.reader.Latecomer = true // some of the events that wait may be its own effects
	p.viewer.X, p.viewer.Y, p.playback.SendRate = hello.ticket.X, hello.ticket.Y, hello.ticket.SendRate
	o.noteElsewhere(p, hello.ticket.Pawns)
}

func (o *port) noteElsewhere(p *Peer, entities []uint64) {
	p.journey.entities = entities
	for _, id := range entities {
		o.elsewhere[id] = p
	}
}

// forget is for a peer that is no longer hidden, or has ended.
func (o *port) forget(p *Peer) {
	for _, id := range p.journey.entities {
		if o.elsewhere[id] == p {
			delete(o.elsewhere, id)
		}
	}
	p.journey.entities = nil
}

// ReaderOf is that of a [travel.Port].
func (o *port) ReaderOf(entity uint64) *send.Reader {
	if p := o.elsewhere[entity]; p != nil {
		return p.reader
	}
	return nil
}

// Party is that of a [travel.Port].
func (o *port) Party(entity uint64) (client uint64, entities []uint64) {
	s := o.server
	e, _ := s.Entity(entity)
	p := cmp.Or(s.Owner(e), s.Controller(e))
	if o.used == nil || p == nil || p.conn == nil || !p.conn.features.Has(wire.Moves) || !p.session.Resumable() {
		return 0, nil
	}
	return p.ID(), p.party()
}

// Orphaned is that of a [travel.Port].
func (o *port) Orphaned(entity uint64) bool {
	for _, p := range o.server.mail.leavers {
		if e, ok := o.server.Entity(entity); ok && (slices.Contains(p.left, e) || slices.Contains(p.leftControlled, e)) {
			return true
		}
	}
	return false
}

func (p *Peer) party() (ids []uint64) {
	entities := &p.server.sender.Entities
	for _, i := range p.owner.Owned() {
		ids = append(ids, entities.ID(i))
	}
	for i := range p.controller.Entities {
		ids = append(ids, entities.ID(i))
	}
	return ids
}

// Invite is that of a [travel.Port].
func (o *port) Invite(client uint64, to travel.Worker) bool {
	s, p := o.server, o.server.peers.byID[client]
	j := &p.journey
	canMove := p.controller == nil || p.controller.CanMove()
	if j.stage == atHome && s.now() >= j.notBefore && canMove || (j.stage == invited || j.stage == ready) && j.to != to {
		p.invite(to)
	}
	j.wantedAt = s.now()
	return j.stage == ready && p.ending == nil && p.reader.Sent() == s.present() && !s.mail.holds(p) &&
		s.replicas.Settled(p.owner) && canMove
}

// Pack is that of a [travel.Port].
func (o *port) Pack(client uint64) *travel.Player {
	s, p := o.server, o.server.peers.byID[client]
	player := &travel.Player{Peer: client, Until: p.journey.ticket.Until, Seq: p.sequence.Received(), Ended: p.reader.Ends()}
	player.Secrets = p.reader.Secrets()
	player.Lag = float64(max(p.reader.Lag(), p.journey.arrival.FormerLag()))
	for _, i := range p.owner.Owned() {
		player.Owned = append(player.Owned, travel.Grant{ID: s.sender.Entities.ID(i), Epoch: s.replicas.Epoch(i)})
	}
	if p.controller != nil {
		// The client hears of its arrival in the next send, and its commands then take a round trip and a tick.
		player.Host = p.controller.Pack(p.roundTrip().Seconds() + 1/p.sendRate() + 1/s.time.TickRate)
	}
	return player
}

// Depart is that of a [travel.Port].
func (o *port) Depart(client uint64) {
	s, p := o.server, o.server.peers.byID[client]
	s.post(Message{Type: Departed, Peer: p, Entity: p.firstEntity()}, 0)
	s.config.Logger.Info("client departed", "peer", client, "address", p.journey.to.Address)
	p.focus = p.focusEntity()
	o.noteElsewhere(p, p.party())
	s.replicas.Abandon(p.owner)
	if p.controller != nil {
		p.controller.Abandon()
	}
	p.gone = true
	p.enter(departed)
	if !p.reader.Queue.Waits() {
		p.tellLeft()
	}
}

// Arrive is that of a [travel.Port].
func (o *port) Arrive(player *travel.Player, tick float64) (err error) {
	s, p := o.server, o.server.peers.byID[player.Peer]
	if p == nil || p.journey.stage != visiting || p.journey.ticket.Until != player.Until || p.ending != nil {
		return errors.New("its client has not come")
	}
	o.forget(p)
	p.enter(arrived)
	p.journey.arrival = travel.Arrive(s.schedule, s.now(), timeline.Ticks(player.Lag))
	p.reader.AssumeEnded(player.Ended)
	p.reader.AssumeSecrets(player.Secrets)
	p.sequence.Receive(player.Seq)
	p.sequence.Ack(player.Seq)
	for _, grant := range player.Owned {
		if i := s.sender.Entities.Find(grant.ID); s.replicas.Living(i) && s.replicas.World().Interpolated(s.replicas.Entity(i)) == nil {
			s.replicas.Inherit(i, p.owner, grant.Epoch)
		} else {
			err = fmt.Errorf("entity %d has not come with it", grant.ID)
		}
	}
	if player.Host != nil {
		p.controller = s.controls.NewController(p.ID(), p.reader, s.config.Now())
		p.doubtView()
		err = cmp.Or(p.controller.Unpack(player.Host, (float64(s.now())-tick)/s.time.TickRate), err)
	}
	if err != nil { // the client would go on moving what it does not have
		p.end(closeRestart, "the client's entities cannot be taken over")
	} else if p.conn != nil {
		p.tellArrived()
	}
	p.viewer.Refresh()
	s.stats.Joined++
	s.config.Logger.Info("client arrived", "peer", p.ID())
	s.post(Message{Type: Arrived, Peer: p, Entity: p.firstEntity()}, 0)
	if p.conn == nil {
		s.post(Message{Type: Away, Peer: p, Entity: p.firstEntity(), Name: "the connection was lost during the move"}, 0)
	}
	return err
}
