package motion

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxNamed is how many of a role's candidates an error gives by name. The rest,
// which in a capture of many markers are hundreds, it gives by number.
const maxNamed = 4

// inDoubt reports a role of a sample that several columns could take. Several
// clocks all tell the time, so the first will do.
func (c *candidates) inDoubt(r role) bool {
	return len(c[r]) > 1 && r <= roleRoll && r != roleTime && r != roleFrame
}

// doubt returns one error for all the roles in doubt, with flags that settle
// them all, or nil. rows are the first samples.
func (l *layout) doubt(c candidates, rows []line, o *Options) error {
	var doubts, byName []string
	namesDiffer := true
	for r := range roles {
		if !c.inDoubt(r) {
			continue
		}
		var columns []string
		for n, i := range c[r] {
			text := strconv.Itoa(i + 1)
			if n < maxNamed {
				text += " " + quote(l.headings[i].name)
			}
			columns = append(columns, text)
		}
		doubts = append(doubts, o.roleName(r)+" could be column "+strings.Join(columns, " or "))
		byName = append(byName, o.roleName(r)+"=NAME")
		namesDiffer = namesDiffer && !strings.EqualFold(l.headings[c[r][0]].name, l.headings[c[r][1]].name)
	}
	if doubts == nil {
		return nil
	}
	remedy := "by number with --columns " + strings.Join(l.suggest(c, rows, o), " or --columns ")
	if namesDiffer {
		remedy += ", or by name with --columns " + strings.Join(byName, ",")
	}
	return fmt.Errorf("%s: choose %s", strings.Join(doubts, "; "), remedy)
}

// suggest returns values of --columns that leave no doubt: one for each of the
// first two positions. Columns that hold a quaternion are never a position.
func (l *layout) suggest(c candidates, rows []line, o *Options) (flags []string) {
	quaternion := l.findBareQuaternion(c, rows)
	positions := slices.DeleteFunc(slices.Clone(c[roleX]), func(i int) bool { return slices.Contains(quaternion, i) })
	if len(positions) == 0 {
		positions = []int{0}
	}
	for _, x := range positions[:min(len(positions), 2)] {
		var parts []string
		for r := range roles {
			switch {
			case c.inDoubt(r):
				parts = append(parts, fmt.Sprintf("%s=%d", o.roleName(r), l.companion(x, c[r], quaternion)+1))
			case quaternion != nil && r >= roleQX && r <= roleQZ:
				parts = append(parts, fmt.Sprintf("%s=%d", roleNames[r], quaternion[r-roleQX]+1))
			}
		}
		flags = append(flags, strings.Join(parts, ","))
	}
	return flags
}

// companion returns the candidate that goes with the position whose x is at an
// index: the one of the same body, or else the next to the right.
func (l *layout) companion(x int, among, quaternion []int) int {
	for _, i := range among {
		if x < len(l.headings) && l.headings[x].body != "" && l.headings[i].body == l.headings[x].body {
			return i
		}
	}
	for _, i := range among {
		if i >= x && !slices.Contains(quaternion, i) {
			return i
		}
	}
	return among[0]
}

// findBareQuaternion returns the indexes of an x, y and z beside a w with which
// they have unit length in all the rows, or nil.
func (l *layout) findBareQuaternion(c candidates, rows []line) []int {
	if len(c[roleQW]) != 1 || len(c[roleQX]) > 0 {
		return nil
	}
	w := c[roleQW][0]
	for _, x := range []int{w - 3, w + 1} {
		named := slices.Contains(c[roleX], x) && slices.Contains(c[roleY], x+1) && slices.Contains(c[roleZ], x+2)
		if named && l.holdUnitLength([]int{x, x + 1, x + 2, w}, rows) {
			return []int{x, x + 1, x + 2}
		}
	}
	return nil
}

// holdUnitLength reports whether some columns have unit length in each row that
// has numbers in them.
func (l *layout) holdUnitLength(columns []int, rows []line) bool {
	for _, ln := range rows {
		cells, _ := l.separator.split(nil, ln.text)
		var parts []float64
		for _, i := range columns {
			if v, err := l.mark.parse(column{number: i + 1}.of(cells)); err == nil {
				parts = append(parts, v)
			}
		}
		if len(parts) == len(columns) && !isUnit(parts) {
			return false
		}
	}
	return true
}
