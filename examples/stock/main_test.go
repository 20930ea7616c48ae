package main

import (
	"io"
	"testing"

	"github.com/driftless/driftless/examples/internal/relaytest"
)

func TestItJoinsMovesAndSeesTheOther(t *testing.T) {
	url := relaytest.Start(t)
	out := relaytest.Expect(t, `(?s)player \d is at \[0\.\d+ 0 0\].*player \d is at \[[1-9]`)
	ended := make(chan error, 2)
	for _, to := range []io.Writer{out, io.Discard} {
		go func() { ended <- play(url, to) }()
	}
	select {
	case <-out.Done.Done():
	case err := <-ended:
		t.Error(err)
	}
}
