package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/driftless/driftless/cmd/internal/motion"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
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

// clientFlags are shared by the commands that run clients.
type clientFlags struct {
	Link     string `placeholder:"NAME|FILE" help:"A simulated link: clean, wifi, mobile, lossy, figures such as latency=40ms,jitter=10ms,loss=1%,bandwidth=2Mbit, or a Mahimahi trace."`
	Token    string `env:"DRIFTLESS_TOKEN" help:"The server's token."`
	Protocol string `enum:"binary,json" default:"binary" help:"binary or json. The light clients of run always speak binary."`
}

func (f *clientFlags) protocol() netsync.Protocol {
	return map[string]netsync.Protocol{"json": netsync.JSON}[f.Protocol]
}

// traceLatency is added to a trace, which records capacity alone.
const traceLatency = "latency=20ms"

// link reads a name, figures or a trace. Figures may follow a name or a trace.
func (f *clientFlags) link() (nettest.Link, error) {
	if f.Link == "" {
		return nettest.Link{}, nil
	}
	link, linkErr := nettest.ParseLink(f.Link)
	if linkErr == nil {
		return link, nil
	}
	path, figures := f.Link, traceLatency
	if before, after, ok := strings.Cut(path, ","); ok && !exists(path) {
		path, figures = before, figures+","+after
	}
	if !exists(path) {
		if errors.Is(linkErr, nettest.ErrUnknownLink) {
			return link, fmt.Errorf("--link %s: no such file, and %w", path, nettest.ErrUnknownLink)
		}
		return link, linkErr
	}
	link, err := nettest.ParseLink(figures)
	if err != nil {
		return link, err
	}
	file, err := os.Open(path)
	if err != nil {
		return link, err
	}
	defer file.Close()
	link.Trace, err = nettest.ReadTrace(file)
	if err != nil {
		return link, fmt.Errorf("%s: %w", path, err)
	}
	return link, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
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

// distinctFiles refuses an output that would replace the other output or an input.
func distinctFiles(report, record string, inputs ...string) error {
	paths := append([]string{report, record}, inputs...)
	for i, output := range paths[:2] {
		for _, other := range paths[i+1:] {
			if output != "" && sameFile(output, other) {
				return fmt.Errorf("%s is named twice, and writing it would destroy one of the two: choose another name", output)
			}
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil {
		return filepath.Clean(a) == filepath.Clean(b)
	}
	return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
}
