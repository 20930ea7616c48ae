package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/driftless/driftless/internal/textfile"
)

// Exit statuses.
const (
	statusFailed = 1 // the command ran and failed, or its verdict was negative
	statusUsage  = 2 // the command line made no sense
)

// commands has one field, and one file, for each command. A command is a
// struct of flags with the methods Help() string, which gives its examples,
// and Run(context.Context, *console) error.
type commands struct {
	Run     runCommand     `cmd:"" default:"withargs" help:"Run a server, bots and an observer, and report how it went (the default)."`
	Serve   serveCommand   `cmd:"" help:"Run a relay that gives each client a player."`
	Bot     botCommand     `cmd:"" help:"Join a relay with clients that move by themselves."`
	Worker  workerCommand  `cmd:"" help:"Run one worker of a mesh, on a NATS server."`
	Replay  replayCommand  `cmd:"" help:"Run a recording or a scenario, and print its frames."`
	Inspect inspectCommand `cmd:"" help:"Show what a motion file holds and how it was understood."`
}

// console is where a command reads and writes.
type console struct {
	in       io.Reader
	out, err io.Writer
}

// say prints an error, a warning or a note as one line. The message may hold a
// file's name or a server's words, which must not reach a terminal raw.
func (c *console) say(message string) {
	fmt.Fprintln(c.err, "headless:", textfile.Printable(message))
}

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

const description = `Smooth networked motion, without a game.

Examples:

	headless                                    ten seconds of bots, with a verdict
	headless run --clients 500 --visible 100    a load test
	headless serve                              a relay on 127.0.0.1:7777
	headless inspect flight.csv                 what a motion file holds`

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first Ctrl-C asks the command to finish; a second one ends the process.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, os.Args[1:], &console{in: os.Stdin, out: os.Stdout, err: os.Stderr}))
}

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, c *console) int {
	helped := false
	parser := kong.Must(&commands{},
		kong.Name("headless"),
		kong.Description(description),
		kong.Writers(c.out, c.err),
		kong.Exit(func(int) { helped = true }),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, WrapUpperBound: 110}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(c),
	)
	command, err := parser.Parse(args)
	if helped {
		return 0
	}
	if err != nil {
		c.say(err.Error() + " (see headless --help)")
		return statusUsage
	}
	if err := command.Run(); err != nil {
		if !errors.Is(err, errReported) {
			c.say(err.Error())
		}
		return statusFailed
	}
	return 0
}
