package benchmark

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/driftless/driftless/ecs"
)

// Main runs the command on the process's arguments, and exits.
//
// If extend is not nil it is called with each world that driftless runs in, to
// add systems: after the interpolation in a client's world, and before the server
// in a server's. They are part of every frame's time, and each is listed with its own.
func Main(extend func(*ecs.World)) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	status := execute(ctx, os.Args[1:], os.Stdout, os.Stderr, extend)
	stop()
	os.Exit(status)
}

type options struct {
	Scenario   []string      `default:"moving" placeholder:"NAME" help:"What to measure: ${scenarios}, or all. By default moving."`
	Entities   []int         `placeholder:"N" help:"Sizes, up to 2000000. By default 1000 to 1000000 for moving, and 100000 for the others."`
	Variant    []string      `placeholder:"NAME" enum:"${variants}" help:"Only these of ${variants}. The serve scenarios have only driftless."`
	Rounds     int           `default:"5" help:"How many times each variant is timed."`
	Frames     int           `placeholder:"N" help:"Frames in a round, a multiple of 6. By default enough for some tens of milliseconds."`
	Age        time.Duration `default:"10m" help:"How much churn there has been before it is timed, up to 1h. It is simulated at thirty times the pace."`
	Systems    bool          `help:"Time each system of the schedule too."`
	JSON       bool          `xor:"format" help:"Print a JSON object for each variant."`
	Benchstat  bool          `xor:"format" help:"Print benchstat's format."`
	Chart      string        `placeholder:"FILE.svg" help:"Draw the results."`
	CPUProfile string        `name:"cpuprofile" placeholder:"FILE" help:"Write a CPU profile, labelled by scenario and variant."`
	MemProfile string        `name:"memprofile" placeholder:"FILE" help:"Write a heap profile of the last size measured."`

	machine machine
	extend  func(*ecs.World)
}

const description = `Measure driftless against a textbook implementation, in one process.

The scenarios serve and serve-resting measure the sending end.
` + serverFigures + `

Examples:

	bench                                         moving entities, at four sizes
	bench --scenario all --chart bench.svg        everything, in under three minutes
	bench --scenario smooth --entities 10000 --json
	bench --benchstat > new.txt                   then: benchstat -col /variant new.txt`

const maxEntities = 2_000_000

func execute(ctx context.Context, args []string, out, errs io.Writer, extend func(*ecs.World)) int {
	o, helped := &options{extend: extend}, false
	var names []string
	for _, s := range scenarios {
		names = append(names, s.name)
	}
	parser := kong.Must(o, kong.Name("bench"), kong.Description(description), kong.Writers(out, errs),
		kong.Exit(func(int) { helped = true }),
		kong.Vars{"scenarios": strings.Join(names, ", "), "variants": strings.Join(allVariants, ", ")})
	_, err := parser.Parse(args)
	if helped {
		return 0
	}
	if err == nil {
		err = o.settle(names)
	}
	if err != nil {
		fmt.Fprintf(errs, "bench: %v (see bench --help)\n", err)
		return 2
	}
	if err := o.run(ctx, out, errs); err != nil {
		fmt.Fprintf(errs, "bench: %v\n", err)
		return 1
	}
	return 0
}

// settle checks the options and fills in what they imply.
func (o *options) settle(names []string) error {
	if slices.Contains(o.Scenario, "all") {
		o.Scenario = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return len(scenarioNamed(name).variants(o.Variant)) == 0
		})
	}
	for _, name := range o.Scenario {
		s := scenarioNamed(name)
		if s == nil {
			return fmt.Errorf("--scenario %q is unknown: choose from %s, or all", name, strings.Join(names, ", "))
		}
		if len(s.variants(o.Variant)) == 0 {
			return fmt.Errorf("--variant is %s: the scenario %s has only %s", strings.Join(o.Variant, ","), name, strings.Join(s.variants(nil), ", "))
		}
	}
	for _, n := range o.Entities {
		if n < 1 || n > maxEntities {
			return fmt.Errorf("--entities is %d: it must be from 1 to %d", n, maxEntities)
		}
	}
	switch {
	case o.Rounds < 1 || o.Rounds > 1000:
		return fmt.Errorf("--rounds is %d: it must be from 1 to 1000", o.Rounds)
	case o.Frames < 0 || o.Frames > 60_000 || o.Frames%6 != 0:
		return fmt.Errorf("--frames is %d: it must be a multiple of 6, up to 60000", o.Frames)
	case o.Age < 0 || o.Age > time.Hour:
		return fmt.Errorf("--age is %v: it must be from 0s to 1h", o.Age)
	}
	o.Systems = o.Systems || o.extend != nil
	return nil
}
