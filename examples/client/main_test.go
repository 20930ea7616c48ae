package main

import (
	"io"
	"sync"
	"testing"

	"github.com/driftless/driftless/examples/internal/relaytest"
)

func TestTwoClientsSeeEachOtherWalk(t *testing.T) {
	url := relaytest.Start(t)
	out := relaytest.Expect(t, `(?s)player \d appeared.*player \d appeared.*\d is at \[(0.[5-9]|[1-9])[^\n]*\n\d is at \[(0.[5-9]|[1-9])`)
	var players sync.WaitGroup
	for _, to := range []io.Writer{out, io.Discard} {
		players.Go(func() {
			if err := play(out.Done, url, to); err != nil {
				t.Error(err)
			}
		})
	}
	players.Wait()
}
