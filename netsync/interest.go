package netsync

import (
	"cmp"
	"slices"

	"github.com/driftless/driftless/ecs"
)

// hysteresis is how much further than the radius an entity stays in sight, so
// that one on the edge does not flicker.
const hysteresis = 1.1

// interest works out who sees what. Its marks serve one client at a time.
type interest struct {
	spots []spot // indexed as the server's replicas are
	grid  grid
	// always skip the radius and the filter, and anywhere only the radius.
	always, anywhere []int32
	// changed says that entities have come, gone or boarded since the last send.
	changed bool

	pass                 uint64
	wanted               int
	candidates, entering []int32
}

type spot struct {
	x, y float64
	// held and wanted equal the pass if the client has the entity in slot, and
	// if it is to have it.
	held, wanted             uint64
	slot                     int32
	shown, aboard, placeless bool
}

func (n *interest) begin() { n.always, n.anywhere = n.always[:0], n.anywhere[:0] }

func (n *interest) index(c *ServerConfig) {
	if c.Radius > 0 {
		n.grid.build(c.Radius)
	}
}

// look brings the client's sight up to date, and journals the despawns and the
// events that follow from it.
func (p *Peer) look() {
	s := p.server
	n, c := &s.interest, &s.config
	if c.Radius == 0 && c.Visible == nil && !n.changed && !p.changed && len(s.events) == 0 {
		return
	}
	p.changed = false
	n.pass++
	n.wanted, n.entering = 0, n.entering[:0]
	p.aim()
	for i, slot := range p.slots {
		if slot.state != vacant {
			at := &n.spots[slot.index]
			at.held, at.slot = n.pass, int32(i)
		}
	}
	p.wantKept()
	for _, r := range p.owned {
		if r.version > 0 || len(r.values) > 0 {
			s.want(r.index)
		}
	}
	for _, index := range n.always {
		s.want(index)
	}
	p.wantNew()
	p.settle()
}

func (p *Peer) aim() {
	s := p.server
	if s.config.Radius == 0 {
		return
	}
	focus := p.focus
	if focus == (ecs.Entity{}) {
		focus = p.first()
	}
	if s.alive(focus) {
		if x, y, ok := s.ground(focus); ok && x-x == 0 && y-y == 0 {
			p.x, p.y = x, y
		}
	}
}

func (p *Peer) distance(at *spot) (squared float64) {
	if at.placeless {
		return 0
	}
	return (at.x-p.x)*(at.x-p.x) + (at.y-p.y)*(at.y-p.y)
}

func (p *Peer) allows(index int32) bool {
	visible := p.server.config.Visible
	return visible == nil || visible(p, p.server.replicas[index].entity)
}

func (p *Peer) wantKept() {
	s := p.server
	reach := s.config.Radius * hysteresis
	for _, slot := range p.slots {
		if slot.state == vacant {
			continue
		}
		if at := &s.interest.spots[slot.index]; at.shown && (reach == 0 || p.distance(at) <= reach*reach) && p.allows(slot.index) {
			s.want(slot.index)
		}
	}
}

func (p *Peer) wantNew() {
	s := p.server
	n := &s.interest
	n.candidates = append(n.candidates[:0], n.anywhere...)
	if s.config.Radius > 0 {
		n.candidates = n.grid.near(n.candidates, p.x, p.y, s.config.Radius)
	}
	fresh := n.candidates[:0]
	for _, index := range n.candidates {
		if at := &n.spots[index]; at.held != n.pass && at.wanted != n.pass && p.allows(index) {
			fresh = append(fresh, index)
		}
	}
	if room := max(s.config.Limits.Visible-n.wanted, 0); len(fresh) > room {
		if room > 0 && s.config.Radius > 0 {
			slices.SortFunc(fresh, func(a, b int32) int { return cmp.Compare(p.distance(&n.spots[a]), p.distance(&n.spots[b])) })
		}
		fresh = fresh[:room]
	}
	for _, index := range fresh {
		s.want(index)
	}
}

// want marks an entity, and the containers without which it cannot be drawn.
func (s *Server) want(index int32) {
	n := &s.interest
	at := &n.spots[index]
	if at.wanted == n.pass {
		return
	}
	at.wanted = n.pass
	n.wanted++
	if at.aboard {
		r := s.replicas[index]
		for _, c := range [...]*replica{r.container, r.previous} {
			if c != nil && !c.dead && n.spots[c.index].shown {
				s.want(c.index)
			}
		}
	}
	if at.held != n.pass {
		n.entering = append(n.entering, index)
	}
}

// settle acts on the marks. An entity that was removed is despawned after the
// events, which may tell why, unless another has taken its id.
func (p *Peer) settle() {
	s := p.server
	n := &s.interest
	late := false
	for i := 0; i < len(p.slots) && n.wanted-len(n.entering) != p.seen; i++ {
		if slot := p.slots[i]; slot.state != vacant && n.spots[slot.index].wanted != n.pass {
			if r := s.replicas[slot.index]; r.dead && len(s.events) > 0 && s.byID[r.id] == nil {
				late = true
			} else {
				p.vacate(i)
				n.spots[slot.index].held = 0
			}
		}
	}
	for _, index := range n.entering {
		at := &n.spots[index]
		at.held, at.slot = n.pass, p.occupy(index)
	}
	for _, ev := range s.events {
		switch {
		case ev.except == p || ev.only != nil && ev.only != p:
		case ev.about == nil:
			p.journal.add(entry{message: ev.message})
		case n.spots[ev.about.index].held == n.pass:
			slot := n.spots[ev.about.index].slot
			p.journal.add(entry{message: ev.message, slot: slot, serial: p.notes[slot].serial})
		}
	}
	for i := 0; late && i < len(p.slots); i++ {
		if slot := p.slots[i]; slot.state != vacant && s.replicas[slot.index].dead {
			p.vacate(i)
		}
	}
}
