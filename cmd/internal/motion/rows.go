package motion

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-gl/mathgl/mgl64"
	"golang.org/x/text/unicode/norm"

	"github.com/driftless/driftless/interp"
)

// A table gathers the rows of a file into tracks. Until the last row is in,
// times and angles are in the file's own units, and a missing height is NaN.
type table struct {
	*layout
	options *Options
	clock   clock
	tracks  []Track
	byID    map[string]int
	rows    int
	// wideAngle is the first angle that is too large for wrapped radians.
	wideAngle line
	// unturned has, by id, the first line of each entity that has no rotation.
	unturned map[string]int
	// These are the rows left out, for the notes.
	lost, totals, headers, comments tally
	// unnamed are the rows with cells past the last column that has a name.
	unnamed tally
	// unfixed counts the rows at 0°, 0° that were left out.
	unfixed int
	notes   []string
}

// A tally counts rows and remembers the first.
type tally struct{ count, first int }

func (t *tally) add(number int) {
	t.count++
	if t.count == 1 {
		t.first = number
	}
}

// add reads one row.
func (t *table) add(ln line, cells []string) error {
	number := ln.number
	if t.leavesOut(number, cells) {
		return nil
	}
	t.rows++
	if t.rows > maxRows {
		return fmt.Errorf("more than %d rows: cut the file into parts", maxRows)
	}
	c := &t.columns
	if err := t.checkWidth(ln, cells); err != nil {
		return err
	}
	if t.isLost(cells) && t.separator.width(ln.text) >= max(c[roleX].number, c[roleY].number)-2 {
		t.lost.add(number)
		return nil
	}
	s := Sample{Pose: interp.Pose{Rotation: mgl64.QuatIdent()}}
	for axis := range role(3) {
		col := c[roleX+axis]
		if axis == 2 && isBlank(col.of(cells)) && !c[roleQW].found() && t.matrix == 0 {
			s.Position[2] = math.NaN()
			continue
		}
		read := t.number
		if col.coordinate != "" {
			read = t.degrees
		}
		v, err := read(col, cells)
		if err != nil {
			return err
		}
		s.Position[axis] = v
		if math.Abs(v) > maxPosition {
			return fmt.Errorf("%v: %g is beyond the limit of %g", col, v, maxPosition)
		}
	}
	track, err := t.track(cells)
	if err != nil {
		return err
	}
	// An entity such as a ball may have no rotation in any of its rows.
	switch since := t.unturned[track.ID]; {
	case len(track.Samples) == 0 && t.lacksRotation(cells):
		t.unturned[track.ID] = number
	case since == 0:
		if err := t.readRotation(&s.Rotation, number, cells); err != nil {
			return err
		}
	case !t.lacksRotation(cells):
		return fmt.Errorf("the entity has a rotation here but none in line %d: fill it in or remove that row", since)
	}
	s.Time, err = t.readTime(cells, len(track.Samples))
	if err != nil {
		return err
	}
	track.Samples = append(track.Samples, s)
	return nil
}

// checkWidth refuses a row whose cells may have slipped from their columns.
func (t *table) checkWidth(ln line, cells []string) error {
	width := len(cells)
	switch {
	case width == t.width || width < t.width && t.separator != spaces:
		return nil
	case width > t.width && t.fullWidth > t.width:
		// Its empty cells count too, or a stray separator would pass where all
		// the lines end in one.
		width = t.separator.width(ln.text)
		if width <= t.fullWidth {
			if !t.columns.has(len(cells)) {
				t.unnamed.add(ln.number)
			}
			return nil
		}
	}
	return fmt.Errorf("%d cells where %d are expected: the row is broken, or a cell with a separator in it needs quotes", width, max(t.width, t.fullWidth))
}

// leavesOut counts a row of totals, or the header over again, as joined files have.
func (t *table) leavesOut(number int, cells []string) bool {
	first := slices.IndexFunc(cells, func(cell string) bool { return cell != "" })
	switch {
	case first < 0:
	case cells[first][0] <= '9':
		return false
	case slices.ContainsFunc(t.headerRows, func(row []string) bool { return slices.EqualFunc(cells, row, strings.EqualFold) }):
		t.headers.add(number)
	case slices.Contains([]string{"total", "totals", "grand total", "sum", "average", "mean"}, strings.ToLower(strings.TrimSuffix(cells[first], ":"))):
		t.totals.add(number)
	default:
		return false
	}
	return true
}

// countComment counts a comment that would otherwise be a sample, as a row
// whose id is #7 is.
func (t *table) countComment(ln line) {
	text, _ := uncomment(ln.text)
	cells, _ := t.separator.split(nil, text)
	if isFigure(t.columns[roleX].of(cells)) && isFigure(t.columns[roleY].of(cells)) {
		t.comments.add(ln.number)
	}
}

// lacksRotation reports a row with nothing in the columns of a rotation.
func (t *table) lacksRotation(cells []string) bool {
	parts := t.columns[roleQX : roleRoll+1]
	return cmp.Or(parts...).found() && !slices.ContainsFunc(parts, func(c column) bool { return !isBlank(c.of(cells)) })
}

// isLost reports a row in which a tracker had lost its entity: it has a time,
// and no position at all.
func (t *table) isLost(cells []string) bool {
	c := &t.columns
	return isBlank(c[roleX].of(cells)) && isBlank(c[roleY].of(cells)) && isBlank(c[roleZ].of(cells)) &&
		(t.clock.column.found() && isFigure(t.clock.column.of(cells)))
}

// number reads a cell, which may repeat the unit of its column.
func (t *table) number(c column, cells []string) (float64, error) {
	cell := c.of(cells)
	v, err := t.mark.parse(cell)
	if errors.Is(err, errNotNumber) && c.unit != "" {
		if at := strings.LastIndexAny(cell, "0123456789") + 1; units[strings.TrimSpace(cell[at:])] == c.unit {
			v, err = t.mark.parse(cell[:at])
		}
	}
	return v, cellFault(c, cell, err)
}

func cellFault(c column, cell string, err error) error {
	switch {
	case err == nil:
		return nil
	case cell == "":
		return fmt.Errorf("%v is empty: fill it in or remove the row", c)
	}
	return fmt.Errorf("%v: %s %w", c, quote(cell), err)
}

func (t *table) numbers(into []float64, from []column, cells []string) (err error) {
	for i, c := range from {
		if c.found() {
			into[i], err = t.number(c, cells)
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) readRotation(q *mgl64.Quat, number int, cells []string) error {
	var v [12]float64
	switch c := &t.columns; {
	case t.matrix > 0:
		var from [12]column
		for i := range from {
			from[i].number = t.matrix + i
		}
		if err := t.numbers(v[:], from[:], cells); err != nil {
			return err
		}
		if !isRotation(v[:]) {
			return errors.New("the 3×4 matrix does not hold a rotation")
		}
		*q = fromMatrix(v[:])
	case c[roleQW].found():
		if err := t.numbers(v[:], c[roleQX:roleQW+1], cells); err != nil {
			return err
		}
		*q = mgl64.Quat{W: v[3], V: mgl64.Vec3(v[:3])}
		length := q.Len()
		if !(length > 1e-9 && length < 1e9) || t.header == nil && !isUnit(v[:4]) {
			return fmt.Errorf("the quaternion has length %.3g, so it is not a rotation", length)
		}
		*q = q.Scale(1 / length)
	case c[roleYaw].found():
		if err := t.numbers(q.V[:], c[roleYaw:roleRoll+1], cells); err != nil {
			return err
		}
		for _, angle := range q.V {
			if math.Abs(angle) > 2*math.Pi+0.01 && t.wideAngle.number == 0 {
				t.wideAngle = line{number, strconv.FormatFloat(angle, 'g', 6, 64)}
			}
		}
	}
	return nil
}

// track returns the track of a row's entity. 12 and 12.0 are one id, as are
// Ball and ball.
func (t *table) track(cells []string) (*Track, error) {
	c := t.columns[roleID]
	cell := c.of(cells)
	index, known := t.byID[cell]
	if known {
		return &t.tracks[index], nil
	}
	if c.found() && cell == "" {
		return nil, cellFault(c, cell, errNotNumber)
	}
	id := strings.ToLower(norm.NFKC.String(cell))
	if v, err := t.mark.parse(cell); err == nil && math.Abs(v) < 1<<53 {
		id = strconv.FormatFloat(v, 'f', -1, 64)
	}
	index, known = t.byID[id]
	if !known {
		index = len(t.tracks)
		if index == maxEntities {
			return nil, fmt.Errorf("more than %d entities: if %v is not their id, name the right one with --columns id=NAME", maxEntities, c)
		}
		t.tracks = append(t.tracks, Track{ID: strings.Clone(id)})
		t.byID[t.tracks[index].ID] = index
	}
	t.byID[strings.Clone(cell)] = index
	return &t.tracks[index], nil
}
