package broker

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

const (
	startTimeout = 30 * time.Second
	loopback     = "127.0.0.1"
)

// Broker is a NATS server with JetStream. It listens on loopback only, and keeps
// its files in a temporary directory until it is closed.
type Broker struct {
	options *server.Options
	// config, if set, is the text of a configuration file, which adds to the options.
	config string
	server *server.Server
}

// Start runs a broker on a free port. The options may be nil.
func Start(options *server.Options) (*Broker, error) { return start(options, "") }

// StartWith runs a broker with the text of a configuration file.
func StartWith(config string) (*Broker, error) { return start(nil, config) }

func start(options *server.Options, config string) (*Broker, error) {
	dir, err := os.MkdirTemp("", "driftless-nats-")
	if err != nil {
		return nil, err
	}
	o := cmp.Or(options, &server.Options{}).Clone()
	o.Host, o.Port = loopback, server.RANDOM_PORT
	o.JetStream = true
	o.StoreDir = dir
	o.NoSigs = true
	o.NoLog = true
	b := &Broker{options: o, config: config}
	if err := b.Resume(); err != nil {
		b.Close()
		return nil, err
	}
	o.Port = b.server.Addr().(*net.TCPAddr).Port
	return b, nil
}

// URL returns where clients connect.
func (b *Broker) URL() string { return fmt.Sprintf("nats://%s:%d", b.options.Host, b.options.Port) }

// Stop ends the server and keeps its files.
func (b *Broker) Stop() {
	if b.server != nil {
		b.server.Shutdown()
		b.server.WaitForShutdown()
		b.server = nil
	}
}

// Resume starts a stopped broker again, with the same port and files.
func (b *Broker) Resume() (err error) {
	options := b.options.Clone()
	if b.config != "" { // a server changes its accounts, so each gets them afresh
		err = options.ProcessConfigString(b.config)
	}
	if err == nil {
		b.server, err = server.NewServer(options)
	}
	if err != nil {
		return fmt.Errorf("the embedded NATS server: %w", err)
	}
	// Start returns once the server has tried to listen.
	b.server.Start()
	if b.server.Addr() == nil || !b.server.ReadyForConnections(startTimeout) {
		b.Stop()
		return errors.New("the embedded NATS server cannot listen on loopback")
	}
	return nil
}

// Close stops the broker and removes its files.
func (b *Broker) Close() {
	b.Stop()
	_ = os.RemoveAll(b.options.StoreDir) // it is only a temporary directory
}
