package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/internal/textfile"
)

// The widths of the labels of figures, and of checks.
const rowWidth, checkWidth = 13, 5

// lines is text for a terminal. A kind or a reason in it may be a server's words.
type lines struct{ strings.Builder }

func (l *lines) add(width int, label, text string) {
	fmt.Fprintf(l, "%-*s %s\n", width, label, textfile.Printable(text))
}

func (l *lines) addFigures(r *measure.Result, figures rows) {
	for n, m := range r.Moments {
		// Where nothing was late, the largest error says all there is to say.
		if n == 0 || m.Cause != measure.NoCause || m == *r.Worst {
			l.add(rowWidth, fmt.Sprint("worst ", n+1), describeMoment(m))
		}
	}
	for _, row := range figures {
		l.add(rowWidth, row.Label, row.Text)
	}
}

// Text writes a run's worst moments, its figures, its checks and the verdict.
func Text(w io.Writer, r *measure.Result) error {
	var text lines
	if answer := rampAnswer(r); answer != "" {
		text.add(rowWidth, "answer", answer)
	}
	text.addFigures(r, rowsOf(r))
	text.WriteString("\n")
	for _, c := range r.Checks {
		text.add(checkWidth, outcomeOf(c), describeCheck(c))
	}
	if len(r.Skipped) > 0 {
		text.add(checkWidth, "skip", skippedOf(r))
	}
	for _, note := range r.Notes {
		text.add(checkWidth, "note", note)
	}
	_, err := fmt.Fprintln(w, text.String()+verdictOf(r))
	return err
}

// RecordingText writes a recording's worst moments and its figures.
func RecordingText(w io.Writer, r *measure.Result) error {
	var text lines
	text.addFigures(r, recordingRows(r))
	_, err := io.WriteString(w, text.String())
	return err
}
