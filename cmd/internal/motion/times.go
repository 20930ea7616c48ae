package motion

import (
	"errors"
	"fmt"
	"io"
	"strings"
)

// readTimes reads a file with one time to a line. Titles above the first are
// passed over: the count of times must match the rows, so none can go missing.
func (t *table) readTimes(r io.Reader) error {
	source, k := newLines(r), &t.clock
	if err := source.readAhead(); err != nil {
		return err
	}
	// A comma is a decimal mark here, unless that leaves the last line no number.
	s, last := separator(';'), source.ahead[len(source.ahead)-1].text
	if cells, _ := s.split(nil, last); countFigures(cells) == 0 {
		if at := strings.IndexAny(last, ",\t "); at >= 0 {
			s = separator(last[at])
		}
	}
	k.calendar.order = t.options.DateOrder
	decimalMark := findMark(source.ahead, s, t.options)
	for {
		ln, cells, err := source.nextRow(s, nil)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if len(cells) == 0 || countFigures(cells[1:]) > 0 && isFigure(cells[0]) || len(k.times) == maxRows {
			return ln.fault(fmt.Errorf("a file of times has one time in each of at most %d lines", maxRows))
		}
		v, err := decimalMark.parse(cells[0])
		if errors.Is(err, errNotNumber) {
			v, err = k.calendar.parse(cells[0])
			if err == nil {
				k.spelled++
			}
		}
		switch {
		case err == nil:
			k.times = append(k.times, v)
		case len(k.times) > 0 || !errors.Is(err, errNotTime):
			return ln.fault(fmt.Errorf("%s %w", quote(cells[0]), err))
		default:
			k.column.unit = readHeading(cells[0]).unit
		}
	}
}
