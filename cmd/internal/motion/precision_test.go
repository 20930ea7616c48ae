package motion

import (
	"strings"
	"testing"
)

func TestACoarsePrecisionIsNamedWithOneThatWillDo(t *testing.T) {
	for name, c := range map[string]struct {
		steps     []float64
		precision float64
		want      string
	}{
		"a walk in metres":          {times(100, 0.1), 0.001, ""},
		"a walk after a long rest":  {append(times(500, 1e-5, -1e-5), times(100, 0.1)...), 0.001, ""},
		"standing still":            {times(100, 0), 1, ""},
		"a walk rounded to a metre": {times(100, 0.1), 1, "10 across and moves about 1"},
		"a tremor":                  {times(2, 0.004, -0.004), 0.001, "0.004 across, so rounding hides its shape: give --precision 0.00001 or less"},
		"a long walk in kilometres": {times(3000, 0.00015), 0.001, "give --precision 0.0001 or less"},
		"with a teleport":           {append(times(100, 0.00015), 900), 0.001, "give --precision 0.0001 or less"},
		"below any precision":       {times(5, 1e-7), 0.001, "a smaller unit"},
	} {
		got := stepping(t, Options{}, c.steps).PrecisionWarning(c.precision)
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") || strings.Contains(got, "degrees") {
			t.Errorf("%s: the warning is %q, want %q", name, got, c.want)
		}
	}
	m := expect(t, "t,x,y\n0,8.5,47.25\n1,8.5,47.2503\n", Options{}, "0 8.5 47.25 0 | 1 8.5 47.2503 0")
	if got := m.PrecisionWarning(0.001); !strings.Contains(got, "--columns lon=") {
		t.Errorf("for degrees the warning is %q", got)
	}
}
