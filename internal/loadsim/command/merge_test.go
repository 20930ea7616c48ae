package command

import (
	"io"
	"strings"
	"testing"

	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/internal/loadsim/report"
)

const smallShare = `{"clients":1,"seconds":2,"share":{"number":1,"of":1,"began":"2030-01-01T00:00:00Z","rules":[{"name":"latency_p99_ms","limit":9}],"tally":{
"latency":{"peaks":{"doublings":1,"values":[3,null]},"bars":[[3000,5]]},"picture":{"frames":1,"gaps":[{"from":0,"to":1}],
"moments":[{"time":1,"cause":"link","trail":{"drawn":[{"t":1,"pos":[0,0,0]},{"t":2,"pos":[1,0,0]}]}}]}}}}`

func TestAFileThatIsNoShareIsRefusedWithTheCause(t *testing.T) {
	for text, want := range map[string]string{
		" \n":           "it is empty",
		smallShare[:99]: "not what a run prints",
		`{"ok":true}`:   "--share and --json",
		strings.Replace(smallShare, `"number":1`, `"number":2`, 1): "share 2/1",
		strings.Replace(smallShare, "[3000,5]", "[-1,5]", 1):       "-1 µs",
	} {
		if _, err := decodeShare(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzShare(f *testing.F) {
	f.Add(smallShare)
	f.Fuzz(func(t *testing.T, text string) {
		share, err := decodeShare(strings.NewReader(text))
		if err != nil && text == smallShare {
			t.Fatal(err)
		} else if err != nil {
			return
		}
		if r, err := measure.Merge([]*measure.Result{share}); err == nil {
			if err := report.Page(io.Discard, report.Heading{}, r); err != nil {
				t.Fatal(err)
			}
		}
	})
}
