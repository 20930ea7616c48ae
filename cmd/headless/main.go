package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/alecthomas/kong"

	"github.com/driftless/driftless/internal/loadsim/command"
	"github.com/driftless/driftless/internal/textfile"
)

// commands has one field, and one file, for each command. A command is a
// struct of flags with the methods Help() string, which gives its examples,
// and Run(context.Context, *console) error.
type commands struct {
	Run     runCommand     `cmd:"" default:"withargs" help:"Run a server, bots and an observer, and report how it went (the default)."`
	Merge   command.Merge  `cmd:"" help:"Join the results of the processes that shared a load."`
	Serve   serveCommand   `cmd:"" help:"Run a relay that gives each client a player."`
	Bot     botCommand     `cmd:"" help:"Join a relay with clients that move by themselves."`
	Worker  workerCommand  `cmd:"" help:"Run one worker of a mesh, on a NATS server."`
	Replay  replayCommand  `cmd:"" help:"Run a recording or a scenario, and print its frames."`
	Inspect inspectCommand `cmd:"" help:"Show what a motion file holds and how it was understood."`
}

// console is where a command reads and writes.
type console struct {
	command.Console
	in io.Reader
}

// say prints an error, a warning or a note as one line. The message may hold a
// file's name or a server's words, which must not reach a terminal raw.
func (c *console) say(message string) {
	fmt.Fprintln(c.Err, "headless:", textfile.Printable(message))
}

func newLogger(c *console, quiet bool) *slog.Logger {
	least := slog.LevelInfo
	if quiet {
		least = slog.LevelWarn
	}
	return slog.New(slog.NewTextHandler(c.Err, &slog.HandlerOptions{Level: least}))
}

const description = `Smooth networked motion, without a game.

Examples:

	headless                                    ten seconds of bots, with a verdict
	headless run --clients 500 --visible 100    a load test
	headless serve                              a relay on 127.0.0.1:7777
	headless inspect flight.csv                 what a motion file holds`

func main() {
	os.Exit(execute(command.Interruptible(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// execute runs one command line and returns its exit status.
func execute(ctx context.Context, args []string, in io.Reader, out, errs io.Writer) int {
	c := &console{command.Console{Out: out, Err: errs, Line: append([]string{"headless"}, args...)}, in}
	return command.Execute(ctx, &c.Console, &commands{}, kong.Description(description), kong.Bind(c))
}
