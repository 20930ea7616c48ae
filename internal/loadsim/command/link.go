package command

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/driftless/driftless/netsync/nettest"
)

// ClientFlags are shared by the commands that run clients.
type ClientFlags struct {
	Link  string `placeholder:"NAME|FILE" help:"A simulated link: clean, wifi, mobile, lossy, figures such as latency=40ms,jitter=10ms,loss=1%,bandwidth=2Mbit, or a Mahimahi trace."`
	Token string `env:"DRIFTLESS_TOKEN" help:"The server's token."`
}

// traceLatency is added to a trace, which records capacity alone.
const traceLatency = "latency=20ms"

// ReadLink reads a name, figures or a trace. Figures may follow a name or a trace.
func (f *ClientFlags) ReadLink() (nettest.Link, error) {
	if f.Link == "" {
		return nettest.Link{}, nil
	}
	link, linkErr := nettest.ParseLink(f.Link)
	if linkErr == nil {
		return link, nil
	}
	path, figures := f.splitTrace()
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

// TracePath returns the file that the link names if it is a trace, so that no output replaces it.
func (f *ClientFlags) TracePath() string {
	path, _ := f.splitTrace()
	return path
}

// splitTrace takes the link for a trace, and parts its file from its figures. A file's name may have a comma.
func (f *ClientFlags) splitTrace() (path, figures string) {
	if before, after, ok := strings.Cut(f.Link, ","); ok && !exists(f.Link) {
		return before, traceLatency + "," + after
	}
	return f.Link, traceLatency
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}
