package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/driftless/driftless/cmd/internal/motion"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

// serverFlags are shared by the commands that run a server.
type serverFlags struct {
	TickRate  float64 `default:"20" help:"The server's ticks a second."`
	SendRate  float64 `placeholder:"HZ" help:"Updates a second; it must divide the tick rate. Default: the tick rate."`
	Precision float64 `default:"0.001" help:"The step to which positions are rounded."`
	Curve     string  `enum:"linear,smooth" default:"linear" help:"The path between waypoints: linear or smooth."`
}

func (f *serverFlags) checkTickRate() error {
	if !(f.TickRate >= 1 && f.TickRate <= 1000) {
		return fmt.Errorf("--tick-rate is %v: it must be from 1 to 1000", f.TickRate)
	}
	return nil
}

func (f *serverFlags) curve() interp.Curve {
	return map[string]interp.Curve{"smooth": interp.Smooth}[f.Curve]
}

// protocolFlag is shared by the commands that run clients.
type protocolFlag struct {
	Protocol string `enum:"binary,json" default:"binary" help:"binary or json. The light clients of run always speak binary."`
}

func (f *protocolFlag) protocol() netsync.Protocol {
	return map[string]netsync.Protocol{"json": netsync.JSON}[f.Protocol]
}

// movementFlags say how bots move. The command sets the default pattern.
type movementFlags struct {
	Pattern string         `group:"Movement" default:"${pattern}" help:"circle, stroll, sprint, turn, stop, teleport or wander."`
	Motion  string         `group:"Movement" placeholder:"FILE" help:"Play a TUM, EuRoC or KITTI file, or a table with a header, in place of a pattern."`
	Reading motion.Options `embed:"" group:"Reading a motion file"`
}

// load returns nil if there is no file.
func (f *movementFlags) load(c *console) (*motion.Motion, error) {
	if f.Motion != "" {
		return loadMotion(f.Motion, f.Reading, c)
	}
	if f.Reading.Rate != 0 || f.Reading.Times != "" {
		return nil, errors.New("--rate and --times describe a --motion file, and there is none; --send-rate sets the updates a second")
	}
	return nil, nil
}

// lasting ends a context after a --duration, unless that is zero.
func lasting(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc, error) {
	if d < 0 {
		return nil, nil, fmt.Errorf("--duration is %v: it must be positive, or 0 to run until Ctrl-C", d)
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(d, 1<<62))
	return ctx, cancel, nil
}
