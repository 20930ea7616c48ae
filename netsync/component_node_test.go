package netsync_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/driftless/driftless/netsync"
)

// transcript is what a client was sent and what it drew, for test/components-played.js.
type transcript struct{ bytes.Buffer }

func (t *transcript) add(line map[string]any) { check(json.NewEncoder(t).Encode(line)) }

// listen comes before anything that makes the client read its inbox.
func (c *shopper) listen() {
	if c.heard != nil {
		netsync.PeekInbox(c.client, func(text bool, data []byte) { c.heard.add(map[string]any{"text": text, "data": data}) })
	}
}

func (t *transcript) frame(tick float64, drawn drawnWares) {
	if t != nil {
		t.add(map[string]any{"tick": tick, "drawn": drawn})
	}
}

// The browser client gets the very bytes that a Go client did, and must draw what that drew.
func TestNodeHasTheSameComponents(t *testing.T) {
	if _, err := exec.LookPath("node"); (err != nil || testing.Short()) && os.Getenv("DRIFTLESS_WEB_TESTS") != "required" {
		t.Skip("it needs Node, and no -short")
	}
	args := []string{"web/test/components-played.js"}
	for seed := range *seeds / 3 {
		b := newBazaar(t, seed, &bazaarTally{})
		c := b.shoppers[seed/2%2]
		c.heard = &transcript{}
		b.run()
		args = append(args, filepath.Join(t.TempDir(), fmt.Sprint("seed-", seed)))
		check(os.WriteFile(args[len(args)-1], c.heard.Bytes(), 0o600))
	}
	output, err := exec.CommandContext(t.Context(), "node", args...).CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Error(err)
	}
}
