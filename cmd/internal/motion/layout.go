package motion

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A layout is what the first rows say about the rest.
type layout struct {
	format    string
	separator separator
	mark      mark
	columns   columns
	// header is the row of names, and headerRows has its labels and units too.
	header     []string
	headerRows [][]string
	headings   []heading
	// matrix is the column, from 1, at which a 3×4 pose matrix starts, or 0.
	matrix int
	// width is how many cells a row may fill. A header, or a first row, that ends
	// in empty cells has room for fullWidth.
	width, fullWidth int
	// start is the index of the first line after the titles and the header.
	start  int
	titles []int // the numbers of the lines above that are not comments
}

var errNoPosition = errors.New("no x and y columns: give the file a header such as time,x,y,z or time,lat,lon, or name them with --columns time=1,x=2,y=3")

// findLayout works out a file's layout from its first lines that are not blank.
func findLayout(head []line, o *Options) (*layout, error) {
	l := &layout{separator: findSeparator(head), format: "table"}
	headerAt, commented := l.findHeader(head, o)
	l.start = headerAt + 1
	first := slices.IndexFunc(head[l.start:], func(ln line) bool { return l.isData(ln, headerAt < 0) }) + l.start
	if first < l.start {
		if headerAt < 0 {
			return nil, head[0].fault(errors.New("no rows of numbers: a motion file has a time and a position in each row"))
		}
		l.readHeader(head[:headerAt], nil)
		return l, head[headerAt].fault(l.name(nil, o))
	}
	cells, _ := l.separator.split(nil, head[first].text)
	if headerAt < 0 {
		l.start = first
		if first > 0 && l.isForeignHeader(head[first-1], head[first]) {
			headerAt = first - 1
			l.header, _ = l.separator.split(nil, head[headerAt].text)
		}
	}
	for _, ln := range head[:l.start] {
		if !ln.isComment() && (headerAt < 0 || ln.number != head[headerAt].number) {
			l.titles = append(l.titles, ln.number)
		}
	}
	switch {
	case commented && l.separator == spaces: // the comment may go on in prose
		l.width = len(cells)
	case commented || headerAt < 0:
		l.width, l.fullWidth = max(len(l.header), len(cells)), l.separator.width(head[first].text)
	default:
		l.width, l.fullWidth = len(l.header), l.separator.width(head[headerAt].text)
	}
	l.mark = findMark(head[first:], l.separator, o)
	if x, _ := o.column(roleX); headerAt < 0 && x == "" {
		return l, head[first].fault(l.recognise(cells, o))
	}
	if headerAt >= 0 {
		labels := l.readHeader(head[:headerAt], head[l.start:first])
		l.titles = slices.DeleteFunc(l.titles, func(number int) bool { return slices.Contains(labels, number) })
	}
	return l, head[max(headerAt, 0)].fault(l.name(head[first:], o))
}

// isForeignHeader takes a row of words, as wide as the first row of data, for a
// header in an unknown tongue.
func (l *layout) isForeignHeader(ln, first line) bool {
	names, _ := l.separator.split(nil, ln.text)
	cells, _ := l.separator.split(nil, first.text)
	if ln.isComment() || len(names) == 0 || slices.Contains(names[1:], "") {
		return false
	}
	endsUnnamed := len(names) >= 3 && l.separator.width(ln.text) == l.separator.width(first.text) &&
		len(names) < len(cells) && countFigures(cells[len(names):]) == 0
	return len(names) == len(cells) || endsUnnamed
}

// findHeader returns the index of the last line that names a position before
// the data begins, or -1.
func (l *layout) findHeader(head []line, o *Options) (index int, commented bool) {
	index = -1
	for i, ln := range head {
		if l.isData(ln, false) {
			// A title that mentions x and y is narrower than the details below it.
			if cells, _ := l.separator.split(nil, ln.text); index >= 0 && (commented || len(cells) <= len(l.header) || i > index+maxDetailRows) {
				break
			}
			continue
		}
		text, comment := uncomment(ln.text)
		for _, s := range []separator{l.separator, ',', spaces} {
			cells, _ := s.split(nil, text)
			if s == spaces {
				cells = joinUnits(cells)
			}
			// A comment may be prose that mentions x and y: it only counts if
			// it begins with a column's name.
			if namesPosition(cells, o) && (!comment || readHeading(cells[0]).fit > 0 && !strings.HasSuffix(cells[0], ":")) {
				index, commented, l.header = i, comment, cells
				break
			}
			if !comment {
				break
			}
		}
	}
	return index, commented
}

// joinUnits puts "[m]" back with the name that spaces parted it from.
func joinUnits(words []string) []string {
	var names []string
	for _, w := range words {
		if len(names) > 0 && strings.IndexAny(w, "[(") == 0 {
			names[len(names)-1] += " " + w
		} else {
			names = append(names, w)
		}
	}
	return names
}

// isData reports a row with numbers in it. With no header to go by, most of
// its cells must be numbers, so that a title with a date in it is not data.
func (l *layout) isData(ln line, strict bool) bool {
	if ln.isComment() {
		return false
	}
	cells, _ := l.separator.split(nil, ln.text)
	figures := countFigures(cells)
	if strict {
		return figures >= 2 && 2*figures > len(cells)
	}
	return figures >= 2
}

// name takes the columns from the headings and the options. rows are the first
// samples.
func (l *layout) name(rows []line, o *Options) error {
	useCoordinates(l.headings, o)
	found, err := findCandidates(l.headings, o)
	if err != nil {
		return err
	}
	if err := l.doubt(found, rows, o); err != nil {
		return err
	}
	l.columns, err = newColumns(found, l.headings, o)
	if err != nil {
		return err
	}
	if !l.columns[roleX].found() || !l.columns[roleY].found() {
		return errNoPosition
	}
	switch x := strings.ToLower(l.columns[roleX].name); {
	case x == "tx" && l.columns[roleQW].found():
		l.format = "TUM"
	case strings.HasPrefix(x, "p_rs_r"):
		l.format = "EuRoC"
	}
	return nil
}

// recognise tells the formats that have no header apart by their first row.
func (l *layout) recognise(cells []string, o *Options) error {
	var at []column // of the cells that hold something
	var values []float64
	for i, cell := range cells {
		if cell != "" {
			v, _ := cmp.Or(l.mark, point).parse(cell)
			at, values = append(at, column{number: i + 1}), append(values, v)
		}
	}
	c := &l.columns
	for lead := range 2 {
		if len(at) >= lead+12 && at[lead+11].number-at[lead].number == 11 && isRotation(values[lead:]) {
			l.format, l.matrix = "KITTI", at[lead].number
			c[roleX], c[roleY], c[roleZ] = at[lead+3], at[lead+7], at[lead+11]
			if lead == 1 {
				c[roleTime] = at[0]
			}
			return nil
		}
	}
	if len(at) == 12 {
		return errors.New("12 columns and no header should be KITTI, but the 3×4 matrix does not hold a rotation")
	}
	if len(at) < 8 || len(at) > 8 && !isUnit(values[4:8]) {
		return fmt.Errorf("%d columns and no header are not TUM (8), KITTI (12) or EuRoC (17): %w", len(at), errNoPosition)
	}
	c[roleTime], c[roleX], c[roleY], c[roleZ] = at[0], at[1], at[2], at[3]
	order, nanoseconds := "xyzw", values[0] > 1e17
	l.format = "TUM"
	switch {
	case len(at) == 17 && (nanoseconds || l.separator != spaces):
		l.format, order = "EuRoC", "wxyz"
	case nanoseconds && o.Quaternion == "":
		return fmt.Errorf("the times are EuRoC's, which puts the quaternion's w first, but the columns are TUM's, which puts it last: %w", errOpenQuaternion)
	}
	c.setQuaternion([4]column(at[4:8]), cmp.Or(o.Quaternion, order))
	return nil
}

// findMark returns the decimal mark that most numbers in the rows show.
func findMark(rows []line, s separator, o *Options) mark {
	if o.Decimal != "" {
		return map[string]mark{"point": point, "comma": comma}[o.Decimal]
	}
	votes := map[mark]int{}
	openCommas := false
	var cells []string
	for _, ln := range rows {
		cells, _ = s.split(cells[:0], ln.text)
		for _, cell := range cells {
			if _, err := point.parse(cell); err == nil && !ln.isComment() {
				m := markOf(plainSigns(cell))
				votes[m]++
				openCommas = openCommas || m == unknownMark && strings.Contains(cell, ",")
			}
		}
	}
	switch {
	case votes[comma] > votes[point]:
		return comma
	case votes[point] > 0:
		return point
	case openCommas && s == ';': // which is why semicolons are used
		return comma
	}
	return unknownMark
}
