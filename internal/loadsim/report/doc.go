// Package report presents the result of a run: as text for a terminal, and as
// one self-contained HTML page with plots. Both show the same rows.
package report
