package motion

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// A role is what a column is for.
type role uint8

const (
	roleID role = iota
	roleTime
	roleDate
	roleFrame
	roleX
	roleY
	roleZ
	roleQX
	roleQY
	roleQZ
	roleQW
	roleYaw
	rolePitch
	roleRoll
	roleLat
	roleLon
	roleNanos      // the fraction of a second, beside whole seconds, as ROS writes it
	roleQuaternion // a part of a quaternion, known by its number alone
	roleAltitude   // z, beside a latitude and a longitude
	roles
)

var roleNames = [roles]string{"id", "time", "date", "frame", "x", "y", "z", "qx", "qy", "qz", "qw", "yaw", "pitch", "roll", "lat", "lon", "nanoseconds", "quaternion", "altitude"}

// The words of which column names are made.
var (
	axisWords     = strings.Fields("x y z w")
	positionWords = strings.Fields("p t c pos position loc location coord coords coordinate translation trans center centre world global est")
	rotationWords = strings.Fields("q quat quaternion rot rotation ori orient orientation att attitude")
	timeWords     = strings.Fields("t ts time times timestamp timestamps stamp datetime elapsed epoch unix utc clock timecode zeit temps tiempo")
	frameWords    = strings.Fields("frame frames tick step timestep")
	entityWords   = strings.Fields("track entity agent player object obj ped pedestrian person vehicle actor body target particle robot drone subject unit tag")
	idWords       = strings.Fields("id uid uuid identifier")
	ordinalWords  = strings.Fields("no nr num number index idx name")
	yawWords      = strings.Fields("yaw heading psi theta")
	latWords      = strings.Fields("lat latitude")
	lonWords      = strings.Fields("lon lng long longitude")
	altitudeWords = strings.Fields("alt altitude ele elevation height")
	// angleWords leave out pitch, which is also what a ball is played on.
	angleWords = strings.Fields("angle angles ang euler roll")
	// otherWords make a column something else than a pose, a time or an id.
	otherWords = strings.Fields("v vel velocity speed a acc accel acceleration b bias d delta diff rate gyro angular omega twist " +
		"scale size std sd var cov covariance sigma err error force mag dir direction zone total count type class prev next")

	vocabulary = slices.Concat([]string{"r"}, axisWords, positionWords, rotationWords, timeWords, frameWords, entityWords, idWords, ordinalWords, yawWords, angleWords, otherWords,
		latWords, lonWords, []string{"gps"})

	// units maps the spellings of a unit to the one that the flags use.
	units = map[string]string{
		"s": "s", "sec": "s", "secs": "s", "second": "s", "seconds": "s",
		"ms": "ms", "msec": "ms", "millis": "ms", "millisecond": "ms", "milliseconds": "ms",
		"us": "us", "μs": "us", "usec": "us", "micros": "us", "microsecond": "us", "microseconds": "us",
		"ns": "ns", "nsec": "ns", "nsecs": "ns", "nanos": "ns", "nanosec": "ns", "nanosecond": "ns", "nanoseconds": "ns",
		"min": "min", "minutes": "min", "h": "h", "hours": "h", "days": "days",
		"rad": "rad", "radians": "rad", "deg": "deg", "degrees": "deg", "°": "deg",
		"m": "m", "meters": "m", "metres": "m", "cm": "cm", "mm": "mm", "km": "km", "ft": "ft", "feet": "ft",
	}

	bracketPattern = regexp.MustCompile(`[\[(]([^\])]*)[\])]`)
	wordPattern    = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\pL+|\d+|°`)
)

// A heading is what a column's name says about it.
type heading struct {
	role role
	// fit is how well the name fits the role. Zero means no role; of several
	// columns, the best fit takes it.
	fit  int
	unit string
	// own is the column's own name, and name has the labels above it in front.
	own, name string
	// body is what the labels say of whose column it is, as in "Drone 2".
	body string
	// bare is set if own is an axis and no more, as X is.
	bare bool
	// coordinate is set for a latitude or a longitude.
	coordinate coordinate
}

// plainFit is the least fit of a name that has only its role's own words.
const plainFit = 3

// isPose reports a column of a position or a rotation.
func (h heading) isPose() bool { return h.fit > 0 && h.role >= roleX && h.role != roleNanos }

func (h heading) isRotation() bool { return h.fit > 0 && h.role >= roleQX && h.role <= roleRoll }

// readHeading understands names such as x, pos_x, xCenter, "Time (ms)" and
// q_RS_w, in any letter case.
func readHeading(name string) heading {
	words, unit := wordsAndUnit(name)
	h := classify(words, unit)
	h.unit, h.own, h.name = unit, name, name
	h.bare = len(words) == 1 && slices.Contains(axisWords, words[0])
	if h.fit > 0 {
		h.coordinate = map[role]coordinate{roleLat: latitude, roleLon: longitude}[h.role]
	}
	return h
}

// wordsAndUnit takes a name apart. One that is as long as prose has neither.
func wordsAndUnit(name string) (words []string, unit string) {
	if len(name) > 200 {
		return nil, ""
	}
	name = norm.NFKC.String(name)
	if m := bracketPattern.FindStringSubmatch(name); m != nil {
		inside := strings.ToLower(strings.TrimSpace(m[1]))
		unit = units[inside]
		if !slices.Contains(axisWords, inside) {
			name = strings.Replace(name, m[0], " ", 1)
		}
	}
	words = splitWords(name)
	if last := len(words) - 1; last >= 0 && units[words[last]] != "" {
		unit, words = units[words[last]], words[:last]
	}
	return slices.DeleteFunc(words, func(w string) bool { return w == "in" }), unit
}

// splitWords splits a name at punctuation, at capitals, and between two known
// words that are run together.
func splitWords(name string) []string {
	var words []string
	for _, word := range wordPattern.FindAllString(name, -1) {
		word = strings.ToLower(word)
		cut := 0
		if !slices.Contains(vocabulary, word) && units[word] == "" {
			for at := 1; at < len(word); at++ {
				head, tail := word[:at], word[at:]
				if slices.Contains(vocabulary, head) && (slices.Contains(vocabulary, tail) || len(tail) > 1 && units[tail] != "") {
					cut = at
				}
			}
		}
		if cut > 0 {
			words = append(words, word[:cut])
		}
		words = append(words, word[cut:])
	}
	return words
}

func classify(words []string, unit string) heading {
	count := func(lists ...[]string) int {
		n := 0
		for _, w := range words {
			if slices.ContainsFunc(lists, func(list []string) bool { return slices.Contains(list, w) }) {
				n++
			}
		}
		return n
	}
	has := func(names ...string) bool { return count(names) > 0 }
	// fit is higher for a name with nothing in it but the role's own words.
	fit := func(r role, base int, lists ...[]string) heading {
		if count(lists...) == len(words) {
			base += 2
		}
		if len(words) == 1 {
			base++
		}
		return heading{role: r, fit: base}
	}
	isLength := metresIn[unit] > 0
	switch {
	case len(words) == 0 && secondsIn[unit] > 0:
		if unit == "ns" {
			return heading{role: roleNanos, fit: 1}
		}
		return heading{role: roleTime, fit: 2}
	case len(words) == 0 || has(otherWords...) || count(axisWords) > 1:
		return heading{}
	case count(axisWords) == 1:
		axis := role(slices.IndexFunc(axisWords, func(a string) bool { return has(a) }))
		if has(rotationWords...) || axis == 3 && len(words) == 1 || has("r") && len(words) == 2 {
			return fit(roleQX+axis, 1+count(rotationWords), axisWords, rotationWords)
		}
		if has("yaw") && axis == 2 {
			return fit(roleYaw, 2, yawWords)
		}
		if axis < 3 && !has(yawWords...) && !has(angleWords...) {
			return fit(roleX+axis, 1+min(count(positionWords), 1)*min(len(words)-2, 1), axisWords, positionWords)
		}
	case has(rotationWords...) && has("0", "1", "2", "3", "4"):
		return heading{role: roleQuaternion, fit: 1}
	case has(yawWords...):
		return fit(roleYaw, 2+count([]string{"yaw"}), yawWords)
	case len(words) == 1 && has("angle", "orientation", "rotation", "rot"):
		return heading{role: roleYaw, fit: 1}
	case has("pitch"):
		return fit(rolePitch, 1, []string{"pitch"})
	case has("roll"):
		return fit(roleRoll, 1, []string{"roll"})
	case has(idWords...) && has("header", "child"): // the name of a ROS frame
	case has(frameWords...):
		return fit(roleFrame, 1, frameWords, idWords, ordinalWords)
	case has(idWords...):
		return fit(roleID, 3, idWords, entityWords)
	case has(timeWords...) && unit == "ns" && has("stamp") && has("header"):
		return heading{role: roleNanos, fit: 1}
	case has(timeWords...):
		return fit(roleTime, 1, timeWords, []string{"date"})
	case has("date"):
		return fit(roleDate, 1, []string{"date"})
	case has(latWords...) && !isLength:
		return fit(roleLat, 1, latWords)
	case has(lonWords...) && !isLength:
		return fit(roleLon, 1, lonWords)
	case has(altitudeWords...) && !has("accuracy") && (unit == "" || isLength):
		return fit(roleAltitude, 1+count([]string{"alt", "altitude"}), altitudeWords)
	case has(entityWords...) && count(entityWords, ordinalWords) == len(words):
		return fit(roleID, 1, entityWords)
	case len(words) == 1 && has("name"):
		return heading{role: roleID, fit: 1}
	}
	return heading{}
}
