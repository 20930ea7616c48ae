package mesh

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"regexp"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// Config holds a worker's settings. The zero value, and nil, give a mesh of one
// region on a local NATS server.
type Config struct {
	// URL names the NATS servers, with commas between: nats://127.0.0.1:4222 by
	// default. Options are for credentials, TLS and the like.
	URL     string
	Options []nats.Option
	// Domain is the JetStream domain that holds the bucket, if it is not that of the server at URL.
	Domain string
	// Name starts the mesh's subjects and names its key-value bucket:
	// "driftless" by default. Its workers must agree on Grid, the tick rate, the
	// send rate and the axis that is up.
	Name string

	Grid Grid
	// Region is the one that this worker simulates.
	Region int
	// Reach is how far beyond its region the worker holds ghosts, rounded up to
	// whole cells: one cell by default.
	Reach float64
	// Margin is how far past a border an entity goes before it is handed over,
	// so that one which lingers there does not flap. It is a tenth of a cell by
	// default, and at most half.
	Margin float64
	// Timeout is how long a silent worker's ghosts hold before they expire: 3 s
	// by default, which outlasts a restart of NATS.
	Timeout time.Duration

	// Save returns the game's state for an entity that is about to be handed
	// over, or saved. The next worker gets the state as the Data of a Granted event. Save
	// must not change the world. If Save is nil, no state is handed over.
	Save func(ecs.Entity) []byte
	// SaveEvery, if set, is how often the worker saves all of its entities to the bucket, as it
	// also does when it is closed. A successor with this setting starts from there: see [Worker.Restored].
	SaveEvery time.Duration

	// Address, if set, is the ws:// or wss:// URL at which clients reach this worker's server. A client then
	// follows its entities between workers that have one: see [netsync.Arrived] and [netsync.Departed].
	Address string

	// Server configures the worker's server. Its rates, precision, curve, axis,
	// logger and clock are the worker's too. Its Lag is how far behind the tick
	// ghosts are drawn, here and by clients. That is two send intervals by
	// default: one for a waypoint to come, and one to spare.
	Server netsync.ServerConfig
}

const (
	// beatInterval is the longest that a worker, or a cell that it publishes, is silent.
	beatInterval = 250 * time.Millisecond
	// maxSubscriptions bounds the cells that a worker listens to.
	maxSubscriptions = 1 << 14
	// maxAddress bounds Config.Address, in bytes.
	maxAddress = 512
)

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)

func (c *Config) withDefaults(tickRate float64) (d Config, err error) {
	if c != nil {
		d = *c
	}
	d.URL = cmp.Or(d.URL, nats.DefaultURL)
	d.Name = cmp.Or(d.Name, "driftless")
	d.Grid = d.Grid.withDefaults()
	if err := d.Grid.validate(); err != nil {
		return d, err
	}
	side := d.Grid.cellSize()
	d.Reach = cmp.Or(d.Reach, side)
	d.Margin = cmp.Or(d.Margin, side/10)
	d.Timeout = cmp.Or(d.Timeout, 3*time.Second)

	s := &d.Server
	s.SendRate = cmp.Or(s.SendRate, tickRate)
	interval := time.Duration(float64(time.Second) / s.SendRate)
	s.Lag = cmp.Or(s.Lag, 2*interval)
	s.Logger = cmp.Or(s.Logger, slog.New(slog.DiscardHandler))
	if s.Now == nil {
		s.Now = time.Now
	}
	switch least := 4 * max(beatInterval, interval); {
	case !validName.MatchString(d.Name):
		return d, fmt.Errorf("the name is %.80q: it must be 1 to 64 letters, digits, hyphens or underscores", d.Name)
	case d.Domain != "" && !validName.MatchString(d.Domain):
		return d, fmt.Errorf("the domain is %.80q: it must be 1 to 64 letters, digits, hyphens or underscores", d.Domain)
	case d.Address != "" && !isWebsocketURL(d.Address):
		return d, fmt.Errorf("the address is %.100q: it must be like wss://west.example/ws, in at most %d bytes", d.Address, maxAddress)
	case d.SaveEvery < 0 || d.SaveEvery > 24*time.Hour:
		return d, fmt.Errorf("the time between saves is %v: it must be from 0, for none, to 24h", d.SaveEvery)
	case d.Region < 0 || d.Region >= d.Grid.regions():
		return d, fmt.Errorf("the region is %d: a grid of %d by %d has 0 to %d", d.Region, d.Grid.Columns, d.Grid.Rows, d.Grid.regions()-1)
	case !(d.Margin > 0 && d.Margin <= side/2):
		return d, fmt.Errorf("the margin is %v: it must be above 0 and at most half a cell, %v", d.Margin, side/2)
	case !(d.Reach > 0) || d.Grid.around(d.Grid.blockOf(d.Region), d.Reach).count() > maxSubscriptions:
		return d, fmt.Errorf("the reach is %v: it must be above 0 and cover at most %d cells", d.Reach, maxSubscriptions)
	case d.Timeout < least || d.Timeout > time.Hour:
		return d, fmt.Errorf("the timeout is %v: it must be from %v to 1h", d.Timeout, least)
	case s.Relay:
		return d, errors.New("a relay's players would not reach other workers: call Worker.Replicate with an Owner instead")
	case s.Interpolation != nil:
		return d, errors.New("the worker makes its own interpolation system: use Worker.Interpolation")
	}
	return d, nil
}

func isWebsocketURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && len(text) <= maxAddress && (u.Scheme == "ws" || u.Scheme == "wss") && u.Host != "" && u.User == nil
}
