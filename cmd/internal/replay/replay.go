package replay

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/receive"
	"github.com/driftless/driftless/internal/textfile"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/systems"
)

// Job is one replay.
type Job struct {
	// Name is what messages call the input.
	Name string
	In   io.Reader
	// Out gets one line for each frame and rewind, and Log one for each bad line
	// and warning.
	Out, Log  io.Writer
	Overrides Overrides
	// Study, if set, takes the frames in place of Out.
	Study *Study
}

// player is a job under way.
type player struct {
	*Job
	lines   *textfile.Reader
	out     *bufio.Writer
	decoder wire.LineDecoder
	message wire.Message

	receiver *receive.Receiver
	printer  printer
	// recorded says that the input states its version, as only a recording does.
	recorded bool
	empty    bool
}

// Run returns how many bad lines it skipped. The error is for what stops a
// replay: input that cannot be read, or output that cannot be written.
func (j *Job) Run(ctx context.Context) (skipped int, err error) {
	p, err := newPlayer(j)
	if err != nil {
		return 0, err
	}
	defer func() {
		if flushErr := p.out.Flush(); flushErr != nil {
			err = fmt.Errorf("writing the frames: %w", flushErr)
		}
	}()
	for ctx.Err() == nil {
		line, err := p.lines.Next()
		_, tooLong := errors.AsType[*textfile.TooLongError](err)
		switch {
		case err == nil:
			err = p.play(line)
		case errors.Is(err, io.EOF) && p.empty:
			return 0, fmt.Errorf("%s: it is empty", j.Name)
		case errors.Is(err, io.EOF):
			return skipped, nil
		case !tooLong:
			return skipped, fmt.Errorf("%s: line %d: %w", j.Name, p.lines.Number()+1, err)
		}
		switch {
		case err == nil:
			continue
		case errors.Is(err, wire.ErrNewerVersion):
			return skipped, fmt.Errorf("%s: line %d: %w", j.Name, p.lines.Number(), err)
		case wire.IsCutShort(err) && p.recorded && !p.lines.Ended():
			p.log("warning: the recording was cut off here, and has been played up to the cut")
		default:
			p.log("%v", err)
			skipped++
		}
		p.empty = false
	}
	return skipped, context.Cause(ctx)
}

func newPlayer(j *Job) (*player, error) {
	world := ecs.NewWorld(0)
	system, err := systems.NewInterpolationSystem(nil)
	if err != nil {
		return nil, err
	}
	system.Initialize(world.Arche)
	p := &player{Job: j, out: bufio.NewWriterSize(j.Out, 64<<10), empty: true}
	p.lines = textfile.NewReader(flushFirst{j.In, p.out}, wire.MaxLine)
	p.decoder.Unknown = func(key string) { p.log("warning: unknown key %q is ignored, here and from now on", key) }
	p.receiver = receive.New(world.Arche, system, &receive.Options{Rewind: j.Study == nil})
	p.printer = printer{world: world.Arche, system: system, receiver: p.receiver}
	if j.Study != nil {
		j.Study.start(world.Arche, system, p.receiver)
	}
	// The overrides hold for input with no config too.
	return p, p.apply(&wire.Message{Type: wire.TypeSettings, Config: &wire.Config{}})
}

// flushFirst shows what has been printed before it waits for more input, so
// that a program can drive a replay through pipes.
type flushFirst struct {
	in  io.Reader
	out *bufio.Writer
}

func (f flushFirst) Read(p []byte) (int, error) {
	if err := f.out.Flush(); err != nil {
		return 0, err
	}
	return f.in.Read(p)
}

func (p *player) log(format string, args ...any) {
	fmt.Fprintln(p.Log, textfile.Printable(fmt.Sprintf("%s: line %d: %s", p.Name, p.lines.Number(), fmt.Sprintf(format, args...))))
}

func (p *player) play(line []byte) error {
	m := &p.message
	if err := p.decoder.Decode(line, m); err != nil || m.Type == wire.TypeNone {
		return err
	}
	p.empty = false
	if p.Study != nil {
		return p.study(m)
	}
	if err := p.apply(m); err != nil {
		return err
	}
	// A failure to write stays in the writer, and ends the replay at the next read.
	switch m.Type {
	case wire.TypeFrame:
		_, ticking := p.receiver.Clock().Newest()
		_, _ = p.out.Write(p.printer.frame(ticking || !m.HasAt))
		p.logFaults()
	case wire.TypeMisprediction:
		p.printer.mispredictions = append(p.printer.mispredictions[:min(len(p.printer.mispredictions), maxMispredictions-1)], m.Misprediction)
	case wire.TypeRewind:
		_, _ = p.out.Write(p.printer.rewind(m.Tick))
	}
	return nil
}

func (p *player) study(m *wire.Message) error {
	p.Study.before(m)
	if err := p.apply(m); err != nil {
		return err
	}
	p.Study.after(m)
	if m.Type == wire.TypeFrame {
		p.logFaults()
	}
	return nil
}

func (p *player) apply(m *wire.Message) error {
	if m.Config == nil {
		return p.receiver.Apply(m)
	}
	if err := p.Overrides.apply(m); err != nil {
		return err
	}
	if err := p.receiver.Apply(m); err != nil {
		return err
	}
	p.decoder.Up, p.decoder.Components = m.Config.Up, p.receiver.ComponentTypes()
	p.recorded = p.recorded || m.Config.Version > 0
	return nil
}

// logFaults reports what is no single line's fault, such as a cycle.
func (p *player) logFaults() {
	for _, event := range p.receiver.Events() {
		if event.Type == systems.Faulted {
			// The outer error names the entity as the world does, not as the input does.
			p.log("warning: entity %d cannot be placed: %v", event.ID, cmp.Or(errors.Unwrap(event.Err), event.Err))
		}
	}
}
