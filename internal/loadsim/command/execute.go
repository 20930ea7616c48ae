package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/driftless/driftless/internal/textfile"
)

// Exit statuses.
const (
	StatusFailed = 1 // the command ran and failed, or its verdict was negative
	StatusUsage  = 2 // the command line made no sense
)

// Interruptible returns a context that the first Ctrl-C ends, so that a command can finish. A second one ends the process.
func Interruptible() context.Context {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx
}

// Execute runs the console's line by a kong grammar, and returns its exit status. A command's Run may take the context and the console.
func Execute[Grammar any](ctx context.Context, c *Console, grammar *Grammar, options ...kong.Option) int {
	name, helped := c.Line[0], false
	parser := kong.Must(grammar, append(options,
		kong.Name(name),
		kong.Writers(c.Out, c.Err),
		kong.Exit(func(int) { helped = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(c),
	)...)
	command, err := parser.Parse(c.Line[1:])
	if helped {
		return 0
	}
	if err != nil {
		fmt.Fprintf(c.Err, "%s: %s (see %s --help)\n", name, textfile.Printable(err.Error()), name)
		return StatusUsage
	}
	err = command.Run()
	if err == nil {
		return 0
	}
	if !errors.Is(err, ErrFailed) {
		fmt.Fprintf(c.Err, "%s: %s\n", name, textfile.Printable(err.Error()))
	}
	return StatusFailed
}
