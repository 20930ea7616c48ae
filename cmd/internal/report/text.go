package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/driftless/driftless/cmd/internal/load"
)

// Text writes the figures, the checks and the verdict.
func Text(w io.Writer, r *load.Result) error {
	var text strings.Builder
	for _, row := range rowsOf(r) {
		fmt.Fprintf(&text, "%-13s %s\n", row.Label, row.Text)
	}
	text.WriteString("\n")
	for _, c := range r.Checks {
		fmt.Fprintf(&text, "%-5s %s\n", map[bool]string{true: "ok", false: "over"}[c.OK], describeCheck(c))
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&text, "note  %s\n", note)
	}
	_, err := fmt.Fprintln(w, text.String()+verdictOf(r))
	return err
}
