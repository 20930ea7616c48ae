package report

import (
	_ "embed" // for the page
	"html/template"
	"io"

	"github.com/driftless/driftless/cmd/internal/load"
)

//go:embed page.html
var pageSource string

// Page writes the report as HTML that loads nothing else. command is the
// command line that ran it.
func Page(w io.Writer, command string, r *load.Result) error {
	page, err := template.New("").Funcs(template.FuncMap{"describe": describeCheck}).Parse(pageSource)
	if err != nil {
		return err
	}
	// Charts escape their own text.
	trusted := func(charts []string) []template.HTML {
		var safe []template.HTML
		for _, svg := range charts {
			safe = append(safe, template.HTML(svg))
		}
		return safe
	}
	return page.Execute(w, struct {
		*load.Result
		Command, Verdict string
		Rows             []row
		Paths, Charts    []template.HTML
	}{r, command, verdictOf(r), rowsOf(r), trusted(pathCharts(r)), trusted(timeCharts(r))})
}
