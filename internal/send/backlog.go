package send

import "slices"

// backlog holds the events that wait for room on a link. The game's go first. Other
// clients take turns, so one that talks a lot holds up nobody else.
type backlog struct {
	game []notice
	// turns lists the clients that have events here, the next first.
	turns    []*Reader
	byClient map[*Reader][]notice
}

func (b *backlog) empty() bool { return len(b.game) == 0 && len(b.turns) == 0 }

// holds reports whether an event must wait behind others of its sender's.
func (b *backlog) holds(from *Reader) bool {
	return len(b.game) > 0 || from != nil && len(b.turns) > 0
}

func (b *backlog) add(n *notice) {
	if n.from == nil {
		b.game = append(b.game, *n)
		return
	}
	if b.byClient == nil {
		b.byClient = map[*Reader][]notice{}
	}
	if len(b.byClient[n.from]) == 0 {
		b.turns = append(b.turns, n.from)
	}
	b.byClient[n.from] = append(b.byClient[n.from], *n)
}

// drain offers events to send, each sender's in order, until it has turned down one of each sender's.
func (b *backlog) drain(send func(*notice) bool) {
	for len(b.game) > 0 && send(&b.game[0]) {
		b.game = dropFirst(b.game)
	}
	// A large event takes all the room for its next part, so the others come first.
	b.takeTurns(func(n *notice) bool { return len(n.message.Data) <= smallPayload && send(n) })
	b.takeTurns(send)
}

func (b *backlog) takeTurns(send func(*notice) bool) {
	for refused := 0; refused < len(b.turns); {
		from := b.turns[refused]
		list := b.byClient[from]
		if !send(&list[0]) {
			refused++
			continue
		}
		b.turns = slices.Delete(b.turns, refused, refused+1)
		b.byClient[from] = dropFirst(list)
		if len(list) > 1 {
			b.turns = append(b.turns, from)
		} else {
			delete(b.byClient, from)
		}
	}
}

func dropFirst(list []notice) []notice {
	if len(list) == 1 {
		return nil
	}
	list[0] = notice{}
	return list[1:]
}

// all yields the events, each sender's in order.
func (b *backlog) all(yield func(notice) bool) {
	for _, n := range b.game {
		if !yield(n) {
			return
		}
	}
	for _, from := range b.turns {
		for _, n := range b.byClient[from] {
			if !yield(n) {
				return
			}
		}
	}
}
