package predict

import (
	"math"
	"slices"

	"github.com/driftless/driftless/internal/wire"
)

// A predictor's frame goes:
//
//  1. If a state has come, compare it with what was predicted for its command. If they differ, run
//     the later commands again from that state (reconcile.go).
//  2. Make and run the command of each step that the clock has entered. A press makes the next one at once.
//  3. Place each pawn within the present step. If the input has changed since that began, run the
//     next as a trial, and bend the path towards it (bend.go).

// Times are in seconds.
const (
	// After a hitch, commands are made for up to longestCatchUp of it. The rest are idle steps.
	longestCatchUp = 0.25
	// Commands are sent this far apart at most, so that several share a message.
	batchSeconds = 0.03
)

// PredictedPawn is a pawn at its client.
type PredictedPawn struct {
	Pawn
	Latch Latch
	// told is the server's newest state, and sent the input of the connection's last command.
	told, sent []int64
	// states and inputs are those of the commands that the server has yet to answer.
	states, inputs ring
	bend           bend
	// Place is where the frame has it, and Teleports its count there.
	Place     Place
	Teleports int64
}

// made is what is kept of a command beside its inputs.
type made struct {
	wire.Stamp
	// skipped says that it is not sent. The server runs it as an idle step, at the next one's stamp.
	skipped bool
}

// Frame is what a client is about to draw.
type Frame struct {
	// Seconds is the time since the last frame.
	Seconds float64
	// Stamp has no holds.
	Stamp wire.Stamp
}

// Predictor makes one client's commands, and runs them ahead of the server.
type Predictor struct {
	Pawns   []*PredictedPawn
	Stepper Stepper
	Tape    Tape
	Ledger  Ledger
	// Mispredicted is told why each replay was needed.
	Mispredicted func(*wire.Misprediction)
	// Commands counts those that have been made. Broken says that this frame's places do not
	// carry on from the last's.
	Commands uint64
	Broken   bool

	pacer    Pacer
	declared map[uint32]*PredictedPawn
	history  []made
	// The server has answered up to acked. The client has run up to newest, and sent up to sent.
	acked, newest, sent int64
	// resumeAt is the first number that may be a command of its own.
	resumeAt int64
	// waiting says that the server runs idle steps, and has yet to take a command again.
	waiting bool
	// report is the newest state, which is yet to be reconciled if heard is set.
	report wire.State
	heard  bool

	// drawn is the last frame's stamp, and drawnClock the pacer's then. aimed is what the
	// player saw at a press that waits for its command, and last the stamp of the last command.
	drawn, aimed, last wire.Stamp
	drawnClock         float64
	// unsentFor is the seconds since commands were last sent, and urgent says that one holds a press.
	unsentFor float64
	urgent    bool
	writer    wire.CommandWriter
	command   wire.Command
}

// Reset forgets the server, as for a new session. It cancels the effects that are open.
func (p *Predictor) Reset() {
	p.Ledger.cancel(math.MaxInt64, 0)
	p.Tape.Clear()
	p.Pawns, p.Stepper.View.Pawns, p.declared = nil, nil, map[uint32]*PredictedPawn{}
	p.heard, p.waiting, p.report, p.writer = false, false, wire.State{}, wire.CommandWriter{}
	p.drawn = wire.Stamp{Tick: math.Inf(-1), Horizon: math.Inf(-1)}
	p.last = p.drawn
}

// Connected is for a new connection, on which the commands that have had no answer are sent again.
func (p *Predictor) Connected() {
	p.writer, p.sent = wire.CommandWriter{}, p.acked
	for _, pawn := range p.declared {
		clear(pawn.sent)
	}
}

// SetInput takes a pawn's input from now on.
func (p *Predictor) SetInput(pawn *PredictedPawn, input []int64) {
	if waited := p.pressed(); pawn.Latch.Set(input) && !waited {
		p.aimed = p.drawn
	}
}

func (p *Predictor) pressed() bool {
	for _, pawn := range p.Pawns {
		if pawn.Latch.fresh {
			return true
		}
	}
	return false
}

// Frame brings every pawn's Place up to date. It leaves the view at the frame's stamp.
func (p *Predictor) Frame(f *Frame) {
	view := &p.Stepper.View
	view.Use(&p.Tape)
	p.pacer.pass(f.Seconds)
	p.unsentFor += f.Seconds
	p.Broken = false
	if p.heard {
		p.reconcile()
	}
	floor := f.Stamp.Tick
	if len(p.Pawns) > 0 {
		p.makeCommands(&f.Stamp)
		floor = min(floor, p.madeAt(min(p.acked+1, p.newest)).Tick)
	}
	p.drawn = f.Stamp
	view.Aim(&p.drawn)
	if len(p.Pawns) > 0 {
		p.place(p.drawnClock)
	}
	p.drawnClock = p.pacer.clock
	p.Tape.Drew(f.Stamp.Tick, floor-crossingSeconds*view.paths.tickRate())
}

func (p *Predictor) madeAt(number int64) *made { return &p.history[number%int64(len(p.history))] }

// room returns the last number that the history can hold.
func (p *Predictor) room() int64 { return p.acked + int64(len(p.history)) - 4 }

// current returns the command whose step the clock is in. Step n runs from n-1 to n.
func (p *Predictor) current() int64 { return int64(math.Floor(p.pacer.clock)) + 1 }

func (p *Predictor) makeCommands(now *wire.Stamp) {
	clock, due := p.pacer.clock, p.current()
	first := max(p.newest+1, due-int64(longestCatchUp*p.pacer.rate)+1, p.resumeAt)
	if p.waiting || first > p.room() {
		for _, pawn := range p.Pawns {
			pawn.Latch.drop()
		}
	}
	if first == due+1 && p.pressed() {
		due++
	}
	// A command has the render tick of its step's start, or of the frame that the player saw at a press.
	for number := first; number <= min(due, p.room()); number++ {
		stamp := *now
		if p.pressed() && p.aimed.Tick > math.Inf(-1) {
			stamp.Tick, stamp.Horizon = p.aimed.Tick, p.aimed.Horizon
		} else if share := (clock - float64(number-1)) / (clock - p.drawnClock); share > 0 && share <= 1 && p.drawn.Tick > math.Inf(-1) {
			stamp.Tick += (p.drawn.Tick - stamp.Tick) * share
		}
		p.makeCommand(number, stamp)
	}
}

// makeCommand makes and runs a command, after the idle steps for any numbers that it skips.
func (p *Predictor) makeCommand(number int64, stamp wire.Stamp) {
	view := &p.Stepper.View
	stamp.Horizon = max(stamp.Horizon, p.last.Horizon)
	stamp.Tick = min(max(wire.RoundStamp(stamp.Tick), p.last.Tick), stamp.Horizon+longestStarving*view.paths.tickRate())
	p.last, p.urgent = stamp, p.urgent || p.pressed()
	command := p.madeAt(number)
	stamp.Holds = command.Holds[:0]
	*command = made{Stamp: stamp}
	view.Aim(&command.Stamp)
	view.drawnFrom = &p.Tape
	for p.newest < number {
		p.newest++
		for _, pawn := range p.Pawns {
			if input := pawn.inputs.at(p.newest); p.newest < number || p.waiting {
				clear(input)
			} else {
				pawn.Latch.take(input)
			}
		}
		if p.newest < number {
			*p.madeAt(p.newest) = made{Stamp: wire.Stamp{Tick: stamp.Tick, Holds: p.madeAt(p.newest).Holds[:0]}, skipped: true}
			p.Broken = true
		}
		p.run(p.newest)
		p.keep(p.newest)
		p.Ledger.ran(p.newest, p.Stepper.Effects)
		p.Stepper.Effects = p.Stepper.Effects[:0]
	}
	view.drawnFrom = nil
	p.Commands++
}

// run steps the pawns from their states before a command, with its inputs.
func (p *Predictor) run(number int64) {
	for _, pawn := range p.Pawns {
		copy(pawn.State, pawn.states.at(number-1))
		copy(pawn.Input, pawn.inputs.at(number))
	}
	p.Stepper.Run(number)
}

// keep notes the pawns' states as those after a command.
func (p *Predictor) keep(number int64) {
	for _, pawn := range p.Pawns {
		copy(pawn.states.at(number), pawn.State)
	}
}

// place finds each pawn's place within the step that the clock is in. since is the clock at the last frame.
func (p *Predictor) place(since float64) {
	number := min(p.current(), p.newest) // there may have been no room for more commands
	share := min(p.pacer.clock-float64(number-1), 1)
	bends := p.newest > number || number == p.current() && !p.waiting && p.try(number+1)
	for _, pawn := range p.Pawns {
		before, after := pawn.states.at(number-1), pawn.states.at(number)
		pawn.bend.enter(number, before, after)
		if bends {
			pawn.bend.aim(max(since-float64(number-1), 0), turn(before, after, pawn.states.at(number+1), pawn.ID, &p.Stepper))
		}
		pawn.Place, pawn.Teleports = pawn.bend.apply(Between(before, after, share, p.Stepper.Seconds), share), Teleports(after)
		copy(pawn.State, pawn.states.at(p.newest))
	}
}

// try runs the next command as a trial, if its input would differ from the last one's.
func (p *Predictor) try(number int64) (differs bool) {
	for _, pawn := range p.Pawns {
		pawn.Latch.peek(pawn.inputs.at(number))
		differs = differs || !slices.Equal(pawn.inputs.at(number), pawn.inputs.at(number-1))
	}
	if differs {
		p.Stepper.Muted = true
		p.run(number)
		p.Stepper.Muted = false
		p.keep(number)
	}
	return differs
}

// Newest returns the number of the last command that has been made.
func (p *Predictor) Newest() int64 { return p.newest }

// Due reports whether it is time to send commands.
func (p *Predictor) Due() bool {
	return len(p.Pawns) > 0 && max(p.sent, p.acked) < p.newest && (p.urgent || p.unsentFor >= batchSeconds)
}

// Send writes the commands that have not been sent on this connection.
func (p *Predictor) Send(f *wire.Frame) {
	c := &p.command
	for p.sent = max(p.sent, p.acked); p.sent < p.newest; {
		p.sent++
		if p.madeAt(p.sent).skipped {
			continue
		}
		c.Number, c.Stamp, c.Inputs = p.sent, p.madeAt(p.sent).Stamp, c.Inputs[:0]
		for _, pawn := range p.Pawns {
			c.Inputs = appendChanges(c.Inputs, pawn.Control, pawn.sent, pawn.inputs.at(p.sent))
		}
		p.writer.Add(c)
	}
	f.Commands(&p.writer)
	p.unsentFor, p.urgent = 0, false
}
