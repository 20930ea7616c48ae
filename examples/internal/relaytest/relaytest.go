// Package relaytest gives the examples' tests a relay to join and a way to wait
// for their output.
package relaytest

import (
	"bytes"
	"context"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// Start runs a relay on loopback until the test ends, and returns its address.
func Start(t *testing.T) string {
	world := ecs.NewWorld(20)
	server, err := netsync.NewServer(world, &netsync.ServerConfig{Relay: true})
	if err != nil {
		t.Fatal(err)
	}
	world.AddSystem(server)
	site := httptest.NewServer(server)
	var running sync.WaitGroup
	running.Go(func() {
		_ = world.Run(t.Context()) // it returns when the test ends
		world.Close()
		site.Close()
	})
	t.Cleanup(running.Wait)
	return "ws" + strings.TrimPrefix(site.URL, "http")
}

// Output is a writer that waits for some text.
type Output struct {
	// Done ends when the text has been written, or after a minute.
	Done context.Context
	stop context.CancelFunc
	want *regexp.Regexp

	mu   sync.Mutex
	text bytes.Buffer
}

// Expect returns an output that fails the test unless it comes to match.
func Expect(t *testing.T, pattern string) *Output {
	o := &Output{want: regexp.MustCompile(pattern)}
	o.Done, o.stop = context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		if !o.want.Match(o.text.Bytes()) {
			t.Errorf("the output does not match %s:\n%s", pattern, &o.text)
		}
	})
	return o
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text.Write(p)
	if o.want.Match(o.text.Bytes()) {
		o.stop()
	}
	return len(p), nil
}
