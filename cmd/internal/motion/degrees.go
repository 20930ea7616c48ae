package motion

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// A coordinate says that a column of the position is an angle on the globe.
type coordinate string

const (
	latitude  coordinate = "latitude"
	longitude coordinate = "longitude"
)

var (
	// degreesPattern is an angle such as 47.437 N, W122.305 or 47°26'13.2"N.
	degreesPattern = regexp.MustCompile(`^([-−NSEW]?) ?(\d[\d.,]*) ?(?:[°º] ?(?:(\d[\d.,]*) ?['′’] ?(?:(\d[\d.,]*) ?(?:["″”]|'')? ?)?)?)?([NSEW]?)$`)

	errNotDegrees = errors.New(`is not an angle such as -122.305, 122.305 W or 122°18'18"W`)
)

// useCoordinates makes longitude, latitude and altitude stand for x, y and z in
// a file that has no x and y, or where the options choose them.
func useCoordinates(headings []heading, o *Options) {
	fits := func(r role) bool { return len(bestFits(headings, indexes(headings), r, "")) > 0 }
	x, _ := o.column(roleX)
	chosen, _ := findChoice(headings, x)
	xIsAngle := slices.ContainsFunc(chosen, func(i int) bool { return i < len(headings) && headings[i].coordinate != "" })
	hasPlain := x != "" || fits(roleX) && fits(roleY)
	if !o.namesCoordinates() && !xIsAngle && (hasPlain || !fits(roleLon) || !fits(roleLat)) {
		return
	}
	for i := range headings {
		switch h := &headings[i]; h.role {
		case roleX, roleY:
			h.fit = 0
		case roleZ:
			if h.fit < plainFit { // such as gravity_z
				h.fit = 0
			}
		case roleLon:
			h.role = roleX
		case roleLat:
			h.role = roleY
		case roleAltitude:
			h.role = roleZ
		}
	}
}

// settleCoordinates keeps a latitude only beside a longitude.
func (c *columns) settleCoordinates(o *Options) {
	x, y := &c[roleX].coordinate, &c[roleY].coordinate
	switch {
	case o.namesCoordinates():
		*x, *y = longitude, latitude
	case *x == "" || *y == "" || *x == *y:
		*x, *y = "", ""
	}
	c[roleZ].coordinate = ""
}

// degrees reads a cell of latitude or longitude.
func (t *table) degrees(c column, cells []string) (float64, error) {
	limit, hemispheres := 180.0, "EW"
	if c.coordinate == latitude {
		limit, hemispheres = 90, "NS"
	}
	cell := c.of(cells)
	v, err := t.number(c, cells)
	if errors.Is(err, errNotNumber) {
		v, err = parseDegrees(cell, hemispheres)
		err = cellFault(c, cell, err)
	} else if c.unit == "rad" {
		v *= 180 / math.Pi
	}
	// Some files count longitude from 0 to 360.
	if err == nil && (v < -limit || v > limit && (c.coordinate == latitude || v > 360)) {
		err = fmt.Errorf("%v: %s is no %s, which runs from -%v to %[4]v degrees: check for swapped columns, write it in degrees, or rename the columns x and y if they hold lengths",
			c, quote(cell), c.coordinate, limit)
	}
	return v, err
}

// parseDegrees reads degrees with minutes and seconds, or with the letter of one
// of two hemispheres, the positive one first.
func parseDegrees(cell, hemispheres string) (float64, error) {
	m := degreesPattern.FindStringSubmatch(cell)
	if m == nil || m[1] != "" && m[5] != "" {
		return 0, errNotDegrees
	}
	sum := 0.0
	for i, perDegree := range []float64{1, 60, 3600} {
		v, err := point.parse(strings.Replace(cmp.Or(m[2+i], "0"), ",", ".", 1))
		if err != nil || i > 0 && v > 60 {
			return 0, errNotDegrees
		}
		sum += v / perDegree
	}
	switch m[1] + m[5] {
	case "", hemispheres[:1]:
		return sum, nil
	case "-", "−", hemispheres[1:]:
		return -sum, nil
	}
	return 0, fmt.Errorf("should be marked %c or %c: check for swapped columns", hemispheres[0], hemispheres[1])
}

// isDegrees reports a cell that is an angle by its sign ° or its hemisphere. A
// whole number after a letter, such as N1, is more likely a name.
func isDegrees(cell string) bool {
	return strings.ContainsAny(cell, ".,°º") && strings.ContainsAny(cell, "NSEW°º") && degreesPattern.MatchString(cell)
}
