package benchmark

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"

	"github.com/driftless/driftless/internal/chart"
)

// printer writes a heading, and then each size's results as they come.
type printer struct {
	heading func(io.Writer, machine)
	results func(io.Writer, *scenario, []result) error
}

var (
	asJSON      = printer{func(io.Writer, machine) {}, printJSON}
	asTable     = printer{printTableHeading, printTable}
	asBenchstat = printer{printBenchstatHeading, printBenchstat}
)

func printJSON(w io.Writer, _ *scenario, results []result) error {
	for i := range results {
		if err := json.NewEncoder(w).Encode(&results[i]); err != nil {
			return err
		}
	}
	return nil
}

func printTableHeading(w io.Writer, m machine) {
	fmt.Fprintf(w, "%s, %d cores, %s, kernel %s\n", m.CPU, m.Cores, m.Go, m.Kernel)
	fmt.Fprintln(w, "Times are per entity per frame: the median of the rounds, and half of their range.")
}

func printTable(w io.Writer, s *scenario, results []result) error {
	fmt.Fprintf(w, "\n%s, %d entities: %s\n", s.name, results[0].Entities, s.about)
	if s.server {
		fmt.Fprintln(w, serverFigures)
	}
	_, err := fmt.Fprintf(w, "  %-22s %8s %6s %9s %9s %9s %7s\n", "variant", "ns", "", "speed-up", "worst ms", "bytes", "allocs")
	for _, r := range results {
		name, speedup := r.Variant, ""
		if isBaseline(name) && s.name != s.baseline().name {
			name += " (" + s.baseline().name + ")"
		}
		if r.Speedup > 0 {
			speedup = fmt.Sprintf("%.1f×", r.Speedup)
		}
		spread := fmt.Sprintf("±%.0f%%", 50*(slices.Max(r.Rounds)-slices.Min(r.Rounds))/r.NsPerEntity)
		fmt.Fprintf(w, "  %-22s %8.2f %6s %9s %9.3f %9.0f %7d\n", name, r.NsPerEntity, spread, speedup, r.WorstFrameMs, r.BytesPerEntity, r.AllocsPerFrame)
		if r.MemoryGrowth != nil {
			fmt.Fprintf(w, "    memory changed by %+.1f%% over the last nine tenths of its ageing\n", *r.MemoryGrowth)
		}
		for _, system := range r.Systems {
			fmt.Fprintf(w, "    %-20s %8.2f %26.3f   %s\n", "system", system.NsPerEntity, system.WorstMs, system.Name)
		}
	}
	return err
}

func printBenchstatHeading(w io.Writer, m machine) {
	fmt.Fprintf(w, "goos: %s\ngoarch: %s\ncpu: %s\nkernel: %s\n", runtime.GOOS, runtime.GOARCH, m.CPU, m.Kernel)
}

// printBenchstat writes a line for each round. An op is one entity's frame.
func printBenchstat(w io.Writer, _ *scenario, results []result) error {
	for _, r := range results {
		for _, ns := range r.Rounds {
			_, err := fmt.Fprintf(w, "BenchmarkFrame/scenario=%s/entities=%d/variant=%s-%d\t%d\t%.3f ns/op\t%.0f B/entity\t%d allocs/frame\n",
				r.Scenario, r.Entities, r.Variant, r.Cores, r.framesPerRound*r.Entities, ns, r.BytesPerEntity, r.AllocsPerFrame)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// drawChart has a group of bars for each set of results.
func drawChart(m machine, sets [][]result) string {
	bars := chart.Bars{Title: "Lower is faster, on " + m.CPU, YTitle: "ns per entity per frame", Log: true}
	for _, set := range sets {
		bars.Groups = append(bars.Groups, set[0].Scenario+" "+count(set[0].Entities))
	}
	for _, name := range allVariants {
		series, measured := chart.BarSeries{Name: name}, false
		for _, set := range sets {
			ns := math.NaN()
			if i := slices.IndexFunc(set, func(r result) bool { return r.Variant == name }); i >= 0 {
				ns, measured = set[i].NsPerEntity, true
			}
			series.Values = append(series.Values, ns)
		}
		if measured {
			bars.Series = append(bars.Series, series)
		}
	}
	return bars.SVG()
}

func count(n int) string {
	switch {
	case n%1_000_000 == 0:
		return fmt.Sprint(n/1_000_000, "M")
	case n%1000 == 0:
		return fmt.Sprint(n/1000, "k")
	}
	return fmt.Sprint(n)
}
