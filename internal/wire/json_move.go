package wire

// MoveStep is how far a client's move from one worker to the next has got.
type MoveStep uint8

const (
	// MoveGo has the client connect to URL with Ticket, and keep what comes from there.
	MoveGo MoveStep = iota
	// MoveReady is from the next worker, once the client has all that it sees there. The client passes its Proof on to its own worker.
	MoveReady
	// MoveStay calls the move off.
	MoveStay
	// MoveLeft is the last that the client needs from its own worker.
	MoveLeft
	// MoveArrived is from the next worker, once that has the client's entities. IDs are those that the client has from it.
	MoveArrived
	// MoveSettled is from the next worker, once it has sent all that the client sees. Any other entity ends at the message's tick.
	MoveSettled
)

var moveSteps = []string{"go", "ready", "stay", "left", "arrived", "settled"}

const (
	// MaxMoveText bounds the URL, the ticket and the proof of a move, in bytes.
	MaxMoveText = 1024
	// MaxMoveIDs bounds its ids, so that they fit a line.
	MaxMoveIDs = 50_000
)

// MovePrefix is how a move's line starts.
const MovePrefix = `{"type":"move"`

// Move is one step of a move.
type Move struct {
	Step               MoveStep
	URL, Ticket, Proof string
	IDs                []uint64
}

func readMove(_ *LineDecoder, o *object, m *Message) {
	o.require("step")
	m.Seq = o.integer("seq", 0)
	m.Tick = o.number("tick")
	m.Move = &Move{
		Step: MoveStep(o.choice("step", moveSteps)), IDs: readWholes[uint64](o, "ids", MaxMoveIDs, MaxID),
		URL: o.text("url", MaxMoveText), Ticket: o.text("ticket", MaxMoveText), Proof: o.text("proof", MaxMoveText),
	}
}

func writeMove(l Line, m *Message) Line {
	l = l.Text("step", moveSteps[m.Move.Step]).count("seq", m.Seq)
	if m.Tick != 0 {
		l = l.Number("tick", m.Tick)
	}
	for _, field := range [...][2]string{{"url", m.Move.URL}, {"ticket", m.Move.Ticket}, {"proof", m.Move.Proof}} {
		if field[1] != "" {
			l = l.Text(field[0], field[1])
		}
	}
	return writeWholes(l, "ids", m.Move.IDs)
}
