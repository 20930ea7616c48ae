package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// outcome is how a command line ended.
type outcome struct {
	status   int
	out, err string
}

func headless(ctx context.Context, args ...string) outcome {
	var out, errs strings.Builder
	status := execute(ctx, args, strings.NewReader(""), &out, &errs)
	return outcome{status, out.String(), errs.String()}
}

// decoded runs a command that must succeed, and reads the JSON that it prints.
func decoded[T any](t *testing.T, args ...string) T {
	t.Helper()
	var v T
	o := headless(t.Context(), append(args, "--json")...)
	if err := json.Unmarshal([]byte(o.out), &v); err != nil || o.status != 0 {
		t.Fatalf("%v: %v, %+v", args, err, o)
	}
	return v
}

func fileWith(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryCommandHasHelpWithExamples(t *testing.T) {
	for _, command := range []string{"", "run", "merge", "serve", "bot", "worker", "inspect", "replay"} {
		o := headless(t.Context(), strings.Fields(command+" --help")...)
		if o.status != 0 || !strings.Contains(o.out, "Examples:") {
			t.Errorf("%s --help: %+v", command, o)
		}
	}
}

func TestHelpGivesTheClientsOfTheDefaultScene(t *testing.T) {
	help := strings.Join(strings.Fields(headless(t.Context(), "run", "--help").out), " ")
	result := decoded[struct{ Clients int }](t, "run", "--virtual", "--duration", "2s")
	if want := fmt.Sprintf("--clients=N How many clients play. Default: %d in the default scene", result.Clients); !strings.Contains(help, want) {
		t.Errorf("the help lacks %q: %s", want, help)
	}
}

func TestBadInputGetsOneLineThatNamesIt(t *testing.T) {
	broken := fileWith(t, "broken.csv", "t,x,y\n0,1,2\n1,oops,2\n")
	whole := fileWith(t, "whole.csv", "t,x,y\n0,1,2\n")
	for line, want := range map[string]string{
		"--nonsense":                             "--nonsense",
		"run --clients 1000000":                  "--clients is 1000000",
		"run --clients 10000":                    "--visible",
		"run --workers 65":                       "--workers is 65",
		"run --workers 4 --virtual":              "cannot go with --virtual",
		"run --duration 0s":                      "--duration",
		"run --send-rate 7":                      "rate",
		"run --pattern dance":                    "circle, stroll",
		"run --link dialup":                      "clean, wifi",
		"run --link loss=lots":                   "1% or 0.01",
		"run --link BROKEN":                      "broken.csv: line 2",
		"run --motion BROKEN":                    "broken.csv: line 3",
		"run --motion WHOLE --report WHOLE":      "named twice",
		"run --rate 30":                          "--send-rate",
		"run --max-error=-1":                     "--max-error",
		"run --report BROKEN/page.html":          "cannot write",
		"run --virtual --ramp":                   "--virtual",
		"run --virtual --url ws://127.0.0.1:0":   "--url",
		"run --stall 2s":                         "--virtual",
		"run --virtual --stall 2s --stall-at 1m": "--stall-at is 1m0s",
		"run --share 1/2":                        "--url",
		"run --share 3/2":                        "such as 2/4",
		"merge BROKEN":                           "broken.csv: it is not what a run prints",
		"merge WHOLE --report WHOLE":             "named twice",
		"replay WHOLE --report WHOLE":            "named twice",
		"inspect BROKEN.gone":                    "broken.csv.gone: ",
		"inspect WHOLE --time-unit weeks":        "ms, us",
		"inspect WHOLE --precision 0":            "--precision is 0",
		"inspect WHOLE --teleport-distance=-1":   "--teleport-distance is -1",
		"inspect WHOLE --columns lat=2,x=3":      "use one pair",
		"serve --listen 127.0.0.1:99999":         "--listen",
		"serve --var hp=colour":                  "number vector",
		"serve --tick-rate nan":                  "--tick-rate",
		"bot --count 1000000":                    "--count",
	} {
		args := strings.Fields(line)
		for i := range args {
			args[i] = strings.NewReplacer("BROKEN", broken, "WHOLE", whole).Replace(args[i])
		}
		if o := headless(t.Context(), args...); o.status == 0 || o.out != "" || strings.Count(o.err, "\n") != 1 || !strings.Contains(o.err, want) {
			t.Errorf("%s: %+v, want one line with %q", line, o, want)
		}
	}
}

func TestControlCharactersInANameAreShownAsEscapes(t *testing.T) {
	const name, shown = "a\x1b[2J\r\nb.csv", `a\x1b[2J\r\nb.csv`
	lines := [][]string{{"inspect", name}, {"inspect", "one.csv", name}, {"replay", name}, {"run", "--motion", name}, {"run", "--link", name}}
	if runtime.GOOS != "windows" { // where no file can have such a name
		lines = append(lines, []string{"inspect", fileWith(t, name, "Title\nt,x,y\n0,1,2\n")})
	}
	for _, args := range lines {
		if o := headless(t.Context(), args...); !strings.Contains(o.err, shown) || strings.Count(o.err, "\n") != 1 || strings.ContainsAny(o.out+o.err, "\x1b\r") {
			t.Errorf("%q prints %q and %q", args, o.out, o.err)
		}
	}
}

func TestInspectWarnsOfACoarsePrecision(t *testing.T) {
	file := fileWith(t, "drive.csv", "t,x,y\n0,8.5,47.25\n1,8.5,47.2503\n")
	if o := headless(t.Context(), "inspect", file); o.status != 0 || !strings.Contains(o.err, "drive.csv: a precision of 0.001 is coarse") {
		t.Errorf("in degrees: %+v", o)
	}
	for _, remedy := range []string{"--precision=0.000001", "--columns=lon=x,lat=y"} {
		if o := headless(t.Context(), "inspect", file, remedy); o.status != 0 || strings.Contains(o.err, "coarse") {
			t.Errorf("%s: %+v", remedy, o)
		}
	}
}

func TestInspectCountsTeleports(t *testing.T) {
	file := fileWith(t, "respawn.csv", "t,x,y\n0,0,0\n1,1,0\n2,2,0\n3,500,0\n4,501,0\n")
	found, off := decoded[inspection](t, "inspect", file), decoded[inspection](t, "inspect", file, "--teleport-distance", "0")
	if found.Teleports != 1 || off.Teleports != 0 {
		t.Errorf("got %d teleports, and %d with none asked for", found.Teleports, off.Teleports)
	}
}

func TestInspectShowsTheLowestID(t *testing.T) {
	file := fileWith(t, "two.csv", "id;frame;x;y\n10;0;7;8\n9;4;1,5;2\n9;2;0,5;2\n")
	want := inspection{
		Entities: 2, Samples: 3, Seconds: 2, Min: [3]float64{0.5, 2, 0}, Max: [3]float64{7, 8, 0},
		First: inspectedPose{[3]float64{0.5, 2, 0}, [4]float64{3: 1}}, Last: inspectedPose{[3]float64{1.5, 2, 0}, [4]float64{3: 1}},
	}
	if got := decoded[inspection](t, "inspect", file, "--rate", "2"); got != want {
		t.Errorf("got %+v", got)
	}
}
