package broker

import (
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"
)

// Cluster is brokers that are routed to each other.
type Cluster []*Broker

// StartCluster runs so many brokers, each with the text of a configuration file. They then take a moment to elect a leader.
func StartCluster(size int, config string) (Cluster, error) {
	// Each must know the others' ports before it starts. One is kept until its broker needs it.
	listeners, routes := make([]net.Listener, size), make([]string, size)
	for i := range listeners {
		l, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		defer l.Close()
		listeners[i], routes[i] = l, "nats://"+l.Addr().String()
	}
	var c Cluster
	for i, l := range listeners {
		others := slices.Delete(slices.Clone(routes), i, i+1)
		options := &server.Options{
			ServerName: fmt.Sprint("broker-", i), Routes: server.RoutesFromStr(strings.Join(others, ",")),
			Cluster: server.ClusterOpts{Name: "brokers", Host: loopback, Port: l.Addr().(*net.TCPAddr).Port},
		}
		_ = l.Close() // it fails only if it is closed already
		b, err := start(options, config)
		if err != nil {
			c.Close()
			return nil, err
		}
		c = append(c, b)
	}
	return c, nil
}

// URL returns where clients connect, with commas between.
func (c Cluster) URL() string {
	urls := make([]string, len(c))
	for i, b := range c {
		urls[i] = b.URL()
	}
	return strings.Join(urls, ",")
}

// Leader returns the broker that leads a stream of an account, or nil while none does.
func (c Cluster) Leader(account, stream string) *Broker {
	for _, b := range c {
		if b.server != nil && b.server.JetStreamIsStreamLeader(account, stream) {
			return b
		}
	}
	return nil
}

// Close closes every broker.
func (c Cluster) Close() {
	for _, b := range c {
		b.Close()
	}
}
