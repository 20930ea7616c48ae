package motion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// A column is where a role's values stand. The zero value is no column.
type column struct {
	number int // from 1
	name   string
	unit   string
	// coordinate is set if it holds latitudes or longitudes.
	coordinate coordinate
}

func (c column) found() bool { return c.number > 0 }

// of returns the column's cell in a row, which is empty if the row is short.
func (c column) of(cells []string) string {
	if c.number == 0 || c.number > len(cells) {
		return ""
	}
	return cells[c.number-1]
}

func (c column) String() string {
	if c.name == "" {
		return "column " + strconv.Itoa(c.number)
	}
	return "column " + quote(c.name)
}

type columns [roles]column

func (c *columns) String() string {
	var parts []string
	for r, col := range c {
		if col.found() {
			parts = append(parts, roleNames[r]+"="+strings.TrimPrefix(col.String(), "column "))
		}
	}
	return strings.Join(parts, ", ")
}

// has reports whether a column, counted from 1, has a role.
func (c *columns) has(number int) bool {
	return slices.ContainsFunc(c[:], func(c column) bool { return c.number == number })
}

// unused returns the names in a header that have no role.
func (c *columns) unused(headings []heading) (names []string) {
	for i, h := range headings {
		if h.name != "" && !c.has(i+1) {
			names = append(names, quote(h.name))
		}
	}
	return names
}

// namesPosition reports whether a row names x and y, or latitude and longitude,
// by its own words or by those in the options.
func namesPosition(cells []string, o *Options) bool {
	named := func(r role) bool {
		return slices.ContainsFunc(cells, func(name string) bool {
			h := readHeading(name)
			return h.fit > 0 && h.role == r || name != "" && !isFigure(name) && strings.EqualFold(name, o.Columns[roleNames[r]])
		})
	}
	return (named(roleX) || named(roleLon)) && (named(roleY) || named(roleLat))
}

// newColumns gives each role its first candidate.
func newColumns(found candidates, headings []heading, o *Options) (columns, error) {
	at := func(i int) column {
		if i >= len(headings) {
			return column{number: i + 1}
		}
		return column{number: i + 1, name: headings[i].name, unit: headings[i].unit, coordinate: headings[i].coordinate}
	}
	var c columns
	for r := range roleQuaternion {
		if len(found[r]) > 0 && r != roleLat && r != roleLon {
			c[r] = at(found[r][0])
		}
	}
	var numbered []column
	for _, i := range found[roleQuaternion] {
		numbered = append(numbered, at(i))
	}
	c.settleClock()
	c.settleCoordinates(o)
	return c, c.settleRotation(numbered, o)
}

// settleClock makes a lone date or nanosecond column the time.
func (c *columns) settleClock() {
	for _, r := range []role{roleNanos, roleDate} {
		if !c[roleTime].found() {
			c[roleTime], c[r] = c[r], column{}
		}
	}
	if c[roleTime].unit != "s" {
		c[roleNanos] = column{}
	}
}

// settleRotation keeps a whole quaternion, or else the angles.
func (c *columns) settleRotation(numbered []column, o *Options) error {
	q := c[roleQX : roleQW+1]
	if len(numbered) == 4 && !q[0].found() {
		if o.Quaternion == "" {
			return fmt.Errorf("%v to %v do not say where the quaternion's w is: %w", numbered[0], numbered[3], errOpenQuaternion)
		}
		c.setQuaternion([4]column(numbered), o.Quaternion)
	}
	missing := slices.IndexFunc(q, func(c column) bool { return !c.found() })
	if missing < 0 {
		clear(c[roleYaw : roleRoll+1])
		return nil
	}
	// Columns such as rot_x with no w are angles in an unknown order, and unused.
	some := cmp.Or(q[:3]...)
	saysQuaternion := slices.ContainsFunc(splitWords(some.name), func(w string) bool { return w == "q" || strings.HasPrefix(w, "quat") })
	if saysQuaternion && !c[roleYaw].found() {
		return fmt.Errorf("%v is part of a quaternion, but there is no q%s: name it with --columns q%[2]s=NAME, or leave it out with --columns qx=,qy=,qz=",
			some, axisWords[missing])
	}
	clear(q)
	if !c[roleYaw].found() {
		clear(c[rolePitch : roleRoll+1])
	}
	return nil
}

var errOpenQuaternion = errors.New("say which with --quaternion wxyz or --quaternion xyzw")

func (c *columns) setQuaternion(parts [4]column, order string) {
	for i, axis := range order {
		c[roleQX+role(slices.Index(axisWords, string(axis)))] = parts[i]
	}
}

// quote shows a user's text in a message, short and with nothing unprintable.
func quote(text string) string {
	if len(text) > 40 {
		text = strings.ToValidUTF8(text[:40], "") + "…"
	}
	return strconv.Quote(text)
}
