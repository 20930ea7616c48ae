package wire

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/driftless/driftless/interp"
)

// The spellings of each choice, in the order of its constants.
var (
	axisNames          = []string{"z", "y"}
	curveNames         = []string{"linear", "smooth"}
	extrapolationNames = []string{"reported", "estimated", "off"}
	delayNames         = []string{"adaptive", "safe", "fixed"}
	kindNames          = []string{"number", "vector", "angle", "loop", "step"}
)

// noRatio stands for a ratio of zero, which in a config means the default.
const noRatio = math.SmallestNonzeroFloat64

// ErrNewerVersion is the cause for lines that this build cannot be sure to
// understand.
var ErrNewerVersion = errors.New("a newer driftless wrote it")

func readConfig(_ *LineDecoder, o *object, m *Message) {
	c := &Config{}
	m.Config = c
	version := o.integer("version", 1)
	if version > LinesVersion {
		o.fail("version is %d and this build reads up to %d: %w", version, LinesVersion, ErrNewerVersion)
		return
	}
	c.Version = int(version)
	c.Up = interp.Axis(o.choice("up", axisNames))
	c.History = max(readSpan(o, "history"), 0)
	c.Interp = interp.Config{
		TickRate:         o.positive("tick_rate"),
		SendRate:         o.positive("send_rate"),
		Curve:            interp.Curve(o.choice("curve", curveNames)),
		Extrapolation:    interp.Extrapolation(o.choice("extrapolate", extrapolationNames)),
		MaxExtrapolation: readSpan(o, "max_extrapolation"),
		Correction:       readSpan(o, "correction"),
		SnapDistance:     o.number("snap_distance"),
	}
	c.SourceRate = o.positive("source_rate")
	c.Clock = interp.ClockConfig{
		Delay:    interp.Delay(o.choice("delay", delayNames)),
		Interp:   readSpan(o, "interp"),
		Ratio:    o.number("interp_ratio"),
		MinRatio: o.number("min_ratio"),
		MaxRatio: o.positive("max_ratio"),
	}
	if c.Clock.Ratio == 0 && o.has("interp_ratio") {
		c.Clock.Ratio = noRatio
	}
	c.Vars, c.Components = readDeclarations(o), readTypes(o)
	o.check(c.Validate())
}

// readSpan gives 0 for a missing key, and Off for a zero.
func readSpan(o *object, key string) time.Duration {
	d := o.seconds(key)
	if o.number(key) < 0 {
		o.refuse(key, "0 or more seconds")
	}
	if d == 0 && o.has(key) {
		return interp.Off
	}
	return d
}

func readDeclarations(o *object) (list []Declaration) {
	if vars := o.get("vars"); vars != nil && vars[0] != '{' {
		o.refuse("vars", "an object of names and kinds")
	} else if vars != nil {
		for name, r := range vars.members() {
			kind := r.index(kindNames)
			if kind < 0 {
				o.fail("variable %.60q has the kind %v: it must be %s", name, r, oneOf(kindNames))
				return nil
			}
			list = append(list, Declaration{Name: string(name), Kind: interp.Kind(kind)})
		}
	}
	animated := o.get("animation_vars")
	if animated == nil || len(list) > MaxVars {
		return list
	}
	const want = "a list of names from vars"
	if animated[0] != '[' {
		o.refuse("animation_vars", want)
		return nil
	}
	for r := range animated.parts() {
		i := slices.IndexFunc(list, func(v Declaration) bool { return r.index([]string{v.Name}) == 0 })
		if i < 0 {
			o.refuse("animation_vars", want)
			return nil
		}
		list[i].Latch = interp.Animation
	}
	return list
}

// writeConfig leaves out the numbers that are left to their defaults.
func writeConfig(l Line, m *Message) Line {
	c := m.Config
	number := func(key string, n float64) {
		if n == noRatio {
			l = l.Number(key, 0)
		} else if n != 0 {
			l = l.Number(key, n)
		}
	}
	span := func(key string, d time.Duration) {
		if d != 0 {
			l = l.Seconds(key, max(d, 0))
		}
	}
	number("version", float64(c.Version))
	number("tick_rate", c.Interp.TickRate)
	number("send_rate", c.Interp.SendRate)
	number("source_rate", c.SourceRate)
	l = l.Text("up", axisNames[c.Up]).Text("curve", curveNames[c.Interp.Curve])
	l = l.Text("extrapolate", extrapolationNames[c.Interp.Extrapolation])
	span("max_extrapolation", c.Interp.MaxExtrapolation)
	span("correction", c.Interp.Correction)
	number("snap_distance", c.Interp.SnapDistance)
	l = l.Text("delay", delayNames[c.Clock.Delay])
	span("interp", c.Clock.Interp)
	number("interp_ratio", c.Clock.Ratio)
	number("min_ratio", c.Clock.MinRatio)
	number("max_ratio", c.Clock.MaxRatio)
	span("history", c.History)
	return writeTypes(writeDeclarations(l, c.Vars), c.Components)
}

func writeDeclarations(l Line, list []Declaration) Line {
	if len(list) == 0 {
		return l
	}
	l = append(l.Key("vars"), '{')
	for _, v := range list {
		l = l.Text(v.Name, kindNames[v.Kind])
	}
	l = append(l, '}')
	animated := func(v Declaration) bool { return v.Latch == interp.Animation }
	if !slices.ContainsFunc(list, animated) {
		return l
	}
	l = append(l.Key("animation_vars"), '[')
	for _, v := range list {
		if animated(v) {
			l = l.Next().quoted(v.Name)
		}
	}
	return append(l, ']')
}
