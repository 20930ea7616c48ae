package measure

import (
	"fmt"
	"math"
	"slices"
)

// Rule is a limit on one of a result's figures, which it names by its key in the JSON.
type Rule struct {
	Name  string `json:"name"`
	Limit Figure `json:"limit"`
	// Unless, if set, is why the check is skipped.
	Unless string `json:"unless,omitempty"`
}

// Check is one figure against its threshold.
type Check struct {
	Name  string  `json:"name"`
	Value Figure  `json:"value"`
	Limit float64 `json:"limit"`
	OK    bool    `json:"ok"`
}

// Skip is a check that was not made.
type Skip struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

// NewRule returns a rule with the first of some limits that is not nil. With none, or an infinite
// one, it is skipped, and names the flag that would set it.
func NewRule(name, flag string, limits ...*float64) Rule {
	n := slices.IndexFunc(limits, func(limit *float64) bool { return limit != nil })
	if n < 0 || math.IsInf(*limits[n], 0) {
		return Rule{Name: name, Unless: fmt.Sprintf("no --%s", flag)}
	}
	return Rule{Name: name, Limit: Of(*limits[n])}
}

// Judge holds the result to its rules. A figure that was not measured fails its check.
func (r *Result) Judge() {
	r.Checks, r.Skipped, r.OK = []Check{}, []Skip{}, true
	for _, rule := range r.Rules {
		if rule.Unless != "" {
			r.Skipped = append(r.Skipped, Skip{rule.Name, rule.Unless})
			continue
		}
		value := r.figure(rule.Name)
		check := Check{rule.Name, value, rule.Limit.Value, value.Measured && value.Value <= rule.Limit.Value}
		r.Checks, r.OK = append(r.Checks, check), r.OK && check.OK
	}
}

// Failures names the checks that failed.
func (r *Result) Failures() (names []string) {
	for _, c := range r.Checks {
		if !c.OK {
			names = append(names, c.Name)
		}
	}
	return names
}

func (r *Result) figure(name string) Figure {
	figures := map[string]Figure{
		"steady_error_max": r.SteadyErrorMax, "error_rms": r.ErrorRMS, "starved_percent": r.StarvedPercent,
		"bytes_per_update": r.BytesPerUpdate, "tick_p99_ms": r.TickP99, "latency_p50_ms": r.LatencyP50, "latency_p99_ms": r.LatencyP99,
		"ack_p99_ms": r.AckP99, "staleness_p50_ms": r.StalenessP50, "staleness_p99_ms": r.StalenessP99,
		"generator_late_p99_ms": r.GeneratorLate, "unseen_entities": r.Unseen, "dropped_clients": Of(float64(r.DroppedClients)),
	}
	if r.Prediction != nil {
		figures["unexplained_mispredictions"] = Of(float64(r.Unexplained))
	}
	if m := r.Mesh; m != nil {
		figures["lost_entities"], figures["owned_twice"] = Of(float64(m.Lost)), Of(float64(m.OwnedTwice))
	}
	return figures[name]
}
