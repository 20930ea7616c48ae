package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/internal/outfile"
	"github.com/driftless/driftless/internal/textfile"
)

// maxShareSize is many times the largest that a run writes, even once it has been indented.
const maxShareSize = 64 << 20

// Merge is the command that joins the results of a shared load.
type Merge struct {
	Files  []string `arg:"" help:"What each share printed with --json."`
	Output Output   `embed:""`
}

// Help gives the command's examples.
func (*Merge) Help() string {
	return `The percentiles are of all the shares' samples together. The verdict is negative if the shares did not run at the same time.

Examples:

	run --url wss://game.example/ws --clients 8000 --share 1/2 --json > one.json
	run --url wss://game.example/ws --clients 8000 --share 2/2 --json > two.json
	merge one.json two.json --report load.html`
}

// Run gives the result of the whole load.
func (m *Merge) Run(c *Console) error {
	if len(m.Files) > measure.MaxShares {
		return fmt.Errorf("there are %d files: a load has at most %d shares", len(m.Files), measure.MaxShares)
	}
	if err := outfile.Distinct(m.Output.Report, "", m.Files...); err != nil {
		return err
	}
	return m.Output.present(c, "", func() (*measure.Result, error) {
		shares := make([]*measure.Result, len(m.Files))
		for n, path := range m.Files {
			var err error
			shares[n], err = readShare(path)
			if err != nil {
				return nil, err
			}
		}
		return measure.Merge(shares)
	})
}

func readShare(path string) (*measure.Result, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	share, err := decodeShare(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return share, nil
}

// decodeShare reads text in any encoding, since a shell may have redirected it as UTF-16.
func decodeShare(in io.Reader) (*measure.Result, error) {
	var text []byte
	for lines := textfile.NewReader(in, maxShareSize); ; {
		line, err := lines.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		text = append(append(text, line...), '\n')
		if len(text) > maxShareSize {
			return nil, fmt.Errorf("it is over %d MiB, which no share is", maxShareSize>>20)
		}
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errors.New("it is empty")
	}
	r := &measure.Result{}
	if err := json.Unmarshal(text, r); err != nil {
		return nil, fmt.Errorf("it is not what a run prints with --json: %w", err)
	}
	switch s := r.Share; {
	case s == nil || s.Tally == nil:
		return nil, errors.New("it is not a share: run each process with --share and --json")
	case s.Number < 1 || s.Number > s.Of || r.Clients < 0 || r.Clients > loadsim.MaxClients || r.Seconds < 0 || len(s.Rules) == 0:
		return nil, fmt.Errorf("it is share %d/%d, with %d clients, %v s and %d rules: no run writes that", s.Number, s.Of, r.Clients, r.Seconds, len(s.Rules))
	}
	return r, nil
}
