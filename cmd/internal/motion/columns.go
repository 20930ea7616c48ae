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

// unused returns the names in a header that have no role.
func (c *columns) unused(header []string) (names []string) {
	for i, name := range header {
		if name != "" && !slices.ContainsFunc(c[:], func(c column) bool { return c.number == i+1 }) {
			names = append(names, quote(name))
		}
	}
	return names
}

// namesPosition reports whether a row names an x and a y column, by its own
// words or by those in the options.
func namesPosition(cells []string, o *Options) bool {
	named := func(r role) bool {
		return slices.ContainsFunc(cells, func(name string) bool {
			h := readHeading(name)
			return h.fit > 0 && h.role == r || name != "" && !isFigure(name) && strings.EqualFold(name, o.Columns[roleNames[r]])
		})
	}
	return named(roleX) && named(roleY)
}

// nameColumns gives each role the column that the options name, or else the
// one whose name fits it best. names is nil for a file with no header.
func nameColumns(names []string, o *Options) (columns, error) {
	var c columns
	headings := make([]heading, len(names))
	for i, name := range names {
		headings[i] = readHeading(name)
	}
	at := func(i int) column {
		if i >= len(names) {
			return column{number: i + 1}
		}
		return column{i + 1, names[i], headings[i].unit}
	}
	for r := range roleNanos {
		choice, given := o.Columns[roleNames[r]]
		if !given || choice == "" {
			continue
		}
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, choice) })
		if n, err := strconv.Atoi(choice); i < 0 && err == nil {
			i = n - 1
		}
		if i < 0 {
			return c, fmt.Errorf("--columns %s=%s names no column: give a name from the header or a number from 1", roleNames[r], choice)
		}
		c[r] = at(i)
		if i < len(names) {
			headings[i].fit = 0
		}
	}
	var numbered []column
	for r := range roles {
		if _, given := o.Columns[roleNames[r]]; given {
			continue
		}
		best, rival := 0, column{}
		for i, h := range headings {
			switch {
			case h.role != r || h.fit == 0:
			case r == roleQuaternion:
				numbered = append(numbered, at(i))
			case h.fit > best:
				best, c[r], rival = h.fit, at(i), column{}
			case h.fit == best:
				rival = at(i)
			}
		}
		// Several clocks all tell the time, so the first will do.
		if rival.found() && r != roleTime && r != roleFrame && r != roleNanos {
			return c, fmt.Errorf("%v and %v could both be %s: choose with --columns %[3]s=NAME, or by number with %[3]s=%d", c[r], rival, roleNames[r], c[r].number)
		}
	}
	c.settleClock()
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
	if some := cmp.Or(q[:3]...); strings.ContainsAny(some.name, "qQ") && !c[roleYaw].found() {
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
