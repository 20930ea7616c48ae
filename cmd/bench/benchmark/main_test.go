package benchmark

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

func bench(t *testing.T, extend func(*ecs.World), line string) (status int, out, errs string) {
	var o, e bytes.Buffer
	status = execute(t.Context(), strings.Fields(line), &o, &e, extend)
	return status, o.String(), e.String()
}

func TestEveryScenarioDrawsTheRightPosesAndPrintsTheKeys(t *testing.T) {
	status, out, errs := bench(t, nil, "--json --scenario all --entities 90 --rounds 1 --frames 12 --age 5s")
	if status != 0 {
		t.Fatal(errs)
	}
	want := 0
	for _, s := range scenarios {
		want += len(s.variants(nil))
	}
	lines := strings.Split(strings.TrimSpace(out), "\n")
	if len(lines) != want {
		t.Errorf("got %d lines, want %d", len(lines), want)
	}
	for _, line := range lines {
		var keys map[string]any
		if err := json.Unmarshal([]byte(line), &keys); err != nil {
			t.Fatal(err)
		}
		for _, key := range []string{"scenario", "entities", "variant", "ns_per_entity", "worst_frame_ms", "bytes_per_entity", "allocs_per_frame", "cpu", "kernel"} {
			if _, ok := keys[key]; !ok {
				t.Errorf("%s lacks %s", line, key)
			}
		}
	}
}

type lagging struct{ variant }

func (l lagging) transform(slot int32) interp.Transform {
	t := l.variant.transform(slot)
	t.Position[0] -= 0.001
	return t
}

func TestAVariantThatIsAMillimetreOffIsCaught(t *testing.T) {
	c, err := (&options{}).enter(t.Context(), &scenarios[0], 50, driftless)
	if err != nil {
		t.Fatal(err)
	}
	d := c.trial.(*drawing)
	d.variant = lagging{d.variant}
	if d.check() == nil {
		t.Error("it passed")
	}
}

type physics struct{ ecs.SystemFunc }

func TestAGamesOwnSystemIsTimed(t *testing.T) {
	_, out, errs := bench(t, func(w *ecs.World) { w.AddSystem(physics{func(*ecs.Arche) {}}) }, "--entities 50 --rounds 1 --frames 6")
	if !strings.Contains(out, "benchmark.physics") || !strings.Contains(out, "systems.InterpolationSystem") {
		t.Error(out, errs)
	}
}

func TestBenchstatChartAndProfiles(t *testing.T) {
	t.Chdir(t.TempDir())
	_, out, errs := bench(t, nil, "--entities 50 --rounds 2 --frames 6 --variant floor --benchstat --chart a.svg --cpuprofile b --memprofile c")
	if got := regexp.MustCompile(`(?m)^BenchmarkFrame/\S+\t300\t[0-9.]+ ns/op\t`).FindAllString(out, -1); len(got) != 2 {
		t.Error(out, errs)
	}
	for _, name := range []string{"a.svg", "b", "c"} {
		if data, err := os.ReadFile(name); len(data) == 0 {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestEveryVariantCanBeAskedForInEveryScenario(t *testing.T) {
	for _, s := range scenarios {
		for _, name := range s.variants(allVariants) {
			if status, _, errs := bench(t, nil, "--entities 90 --rounds 1 --frames 6 --age 0s --scenario "+s.name+" --variant "+name); status != 0 {
				t.Error(errs)
			}
		}
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"--scenario flying": "flying", "--entities 0": "--entities", "--entities 2000001": "--entities", "--variant fast": "fast",
		"--scenario serve --variant textbook":                                               "only driftless",
		"--entities 50 --rounds 1 --frames 6 --variant floor --cpuprofile a --memprofile a": "named twice",
		"--entities 50 --rounds 1 --frames 6 --variant floor --chart a --memprofile a":      "named twice",
		"--rounds 0": "--rounds", "--frames 7": "--frames", "--json --benchstat": "--json", "--chart " + filepath.Join("no", "such.svg"): "such.svg",
	} {
		if status, out, errs := bench(t, nil, line); status == 0 || out != "" || !strings.Contains(errs, want) {
			t.Errorf("%s: status %d, %q, %q", line, status, out, errs)
		}
	}
}
