package command

import (
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

// progress is a bar on a terminal. Anywhere else it shows nothing.
type progress struct{ bar *progressbar.ProgressBar }

const progressSteps = 1000

func newProgress(w io.Writer) progress {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return progress{}
	}
	return progress{progressbar.NewOptions(progressSteps, progressbar.OptionSetWriter(w),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionThrottle(80*time.Millisecond))}
}

func (p progress) show(doing string, done float64) {
	if p.bar != nil {
		p.bar.Describe(doing)
		_ = p.bar.Set(min(int(done*progressSteps), progressSteps-1)) // a bar that fails to draw harms nothing
	}
}

func (p progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
