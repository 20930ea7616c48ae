package report

import (
	_ "embed" // for the page
	"fmt"
	"html/template"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/driftless/driftless/internal/chart"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/internal/machine"
)

//go:embed page.html
var pageSource string

const module = "github.com/driftless/driftless"

// Heading says what a page is of.
type Heading struct {
	// Command is the command line that made it, with no secret.
	Command string
	Date    time.Time
	// Recording says that it is of one client's recording, which has no checks and no figures of a load.
	Recording bool
}

type momentSection struct {
	Number int
	Text   string
	Plots  []template.HTML
}

// Page writes the report as HTML that loads nothing else, and runs nothing.
func Page(w io.Writer, h Heading, r *measure.Result) error {
	page, err := template.New("").Funcs(template.FuncMap{"describe": describeCheck, "outcome": outcomeOf}).Parse(pageSource)
	if err != nil {
		return err
	}
	var sections []momentSection
	for n, m := range r.Tally.Picture.Moments {
		sections = append(sections, momentSection{n + 1, describeMoment(m), drawn(pathPlots(m, n+1))})
	}
	figures := rowsOf(r)
	if h.Recording {
		figures = recordingRows(r)
	}
	return page.Execute(w, struct {
		Heading
		*measure.Result
		Verdict, About, Answer, Skips string
		Style                         template.CSS
		Rows                          []row
		Sections                      []momentSection
		RampPlots, TimePlots          []template.HTML
	}{
		h, r, verdictOf(r), about(h.Date), rampAnswer(r), skippedOf(r),
		template.CSS(chart.PlotStyle), figures, sections, drawn(rampPlots(r)), drawn(timePlots(r, h.Recording)),
	})
}

func recordingRows(r *measure.Result) (rs rows) {
	rs.add("recording", "%s s, %d frames, %s", number(r.Seconds), r.Tally.Picture.Frames, sight(r.Visible))
	rs.addPicture(r)
	rs.add("staleness", "%s", spread(r.StalenessP50, r.StalenessP99, r.StalenessMax))
	if all := r.Tally.All; all.Mispredictions > 0 {
		rs.add("prediction", "%d mispredictions, %d unexplained", all.Mispredictions, all.Unexplained)
	}
	return rs
}

// drawn returns plots as HTML. They escape their own text.
func drawn(plots []*chart.Plot) (html []template.HTML) {
	for _, plot := range plots {
		html = append(html, template.HTML(plot.HTML()))
	}
	return html
}

func about(date time.Time) string {
	return fmt.Sprintf("%s · driftless %s · %s on %s/%s · %s, %d cores",
		date.Format("2 January 2006, 15:04 MST"), version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, machine.Processor(), runtime.GOMAXPROCS(0))
}

// version is "(devel)" for a build that Go has not stamped, as with go run.
func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "(devel)"
	}
	if n := slices.IndexFunc(info.Deps, func(m *debug.Module) bool { return m.Path == module }); n >= 0 {
		return info.Deps[n].Version
	}
	return info.Main.Version
}
