package motion

import "strings"

// findSeparator picks the separator that leaves the most numbers in cells of
// their own, which also tells a decimal comma from a separating one.
func findSeparator(head []line) separator {
	best, most, glued := separator(','), 0, 0
	for _, s := range []separator{';', '\t', ',', '|'} {
		if numbers, runs := s.count(head); numbers > most {
			best, most, glued = s, numbers, runs
		}
	}
	// Spaces also stand inside cells, as in "Player 1" or a date and its time,
	// so they only win where the other choice leaves numbers run together.
	if numbers, _ := spaces.count(head); numbers > most && (most == 0 || glued > len(head)/4 || numbers > 3*most) {
		return spaces
	}
	return best
}

// count returns how many cells of lines with several cells are numbers or
// times, and how many are several numbers run together.
func (s separator) count(lines []line) (numbers, runs int) {
	var cells []string
	for _, l := range lines {
		if _, comment := uncomment(l.text); comment {
			continue
		}
		cells, _ = s.split(cells[:0], l.text)
		if len(cells) < 2 {
			continue
		}
		for _, cell := range cells {
			if isFigure(cell) {
				numbers++
			} else if parts := strings.Fields(cell); len(parts) > 1 && countFigures(parts) == len(parts) {
				runs++
			}
		}
	}
	return numbers, runs
}

// isFigure reports whether a cell is a number, an angle or a time, in any spelling.
func isFigure(cell string) bool {
	if _, err := point.parse(cell); err == nil {
		return true
	}
	return len(cell) < 64 && strings.ContainsAny(cell, "0123456789") && !strings.ContainsAny(cell, ";|\t") && (isDateOrClock(cell) || isDegrees(cell))
}

func countFigures(cells []string) int {
	n := 0
	for _, cell := range cells {
		if isFigure(cell) {
			n++
		}
	}
	return n
}
