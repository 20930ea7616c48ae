package motion

import (
	"cmp"
	"slices"
	"strings"
)

// A header may have several rows. One names the columns, a row below it may
// give their units, and rows above it may label groups of them, as motion
// capture exports do:
//
//	,,Drone,,,,Drone,,
//	,,Rotation,,,,Position,,
//	Frame,Time,X,Y,Z,W,X,Y,Z
//
// A label says what its columns measure, whose they are, or both.

// maxLabelRows is how far above the names a row of labels is sought.
const maxLabelRows = 8

var (
	// placeWords make a label's columns a position.
	placeWords = strings.Fields("pos position positions location coords coordinates translation")
	// measureWords say what a label's columns measure. Single letters are left
	// out, since they name bodies, as in "Drone A".
	measureWords = slices.DeleteFunc(slices.Concat(placeWords, rotationWords, angleWords, otherWords), func(w string) bool { return len(w) == 1 })
)

// readHeader makes the headings from the row of names, the lines above it, and
// the lines between it and the samples. It returns the numbers of the lines
// that it took as labels.
func (l *layout) readHeader(above, below []line) (labelLines []int) {
	l.headerRows = [][]string{l.header}
	names := slices.Clone(l.header)
	if len(below) > 0 {
		names = l.readUnits(below[0], names)
	}
	for _, name := range names {
		l.headings = append(l.headings, readHeading(name))
	}
	for _, ln := range above[max(len(above)-maxLabelRows, 0):] {
		text, _ := uncomment(ln.text)
		cells, _ := l.separator.split(nil, text)
		// Spaces cannot show an empty cell, so only a full row lines up.
		if l.separator == spaces && len(cells) != len(l.header) {
			continue
		}
		if labelled := withLabels(l.headings, cells); labelled != nil {
			l.headings, l.headerRows = labelled, append(l.headerRows, cells)
			l.width = max(l.width, len(cells))
			labelLines = append(labelLines, ln.number)
		}
	}
	return labelLines
}

// readUnits adds a row of words below the header to its names: as the unit of
// a column, or as the name of one that has none, which is where pandas puts it.
func (l *layout) readUnits(ln line, names []string) []string {
	cells, _ := l.separator.split(nil, ln.text)
	if ln.isComment() || countFigures(cells) > 0 {
		return names
	}
	l.start++
	l.titles = append(l.titles, ln.number)
	l.headerRows = append(l.headerRows, cells)
	for i, cell := range cells[:min(len(cells), len(names))] {
		if unit := units[strings.ToLower(strings.Trim(cell, "[]() "))]; unit != "" && readHeading(names[i]).unit == "" {
			names[i] += " [" + unit + "]"
		} else if names[i] == "" {
			names[i] = cell
		}
	}
	return names
}

// withLabels returns the headings as a row above them changes them, or nil if
// that row is a title. A label runs on over empty cells, as a merged cell does.
func withLabels(headings []heading, cells []string) []heading {
	if len(cells) < 2 {
		return nil
	}
	labelled := make([]heading, max(len(headings), len(cells)))
	copy(labelled, headings)
	label := ""
	for i, h := range labelled {
		cell := column{number: i + 1}.of(cells)
		if strings.HasPrefix(cell, "Unnamed: ") { // pandas's word for an empty cell
			cell = ""
		}
		starts := cell != "" && cell != label
		if starts && i > 0 && i < len(headings) && h.follows(headings[i-1]) {
			return nil
		}
		label = cmp.Or(cell, label)
		switch {
		case h.name == "" && starts:
			labelled[i] = readHeading(cell)
		case h.isPose() && label != "":
			labelled[i] = h.under(label)
		}
	}
	if countNamesakes(headings, labelled) < countNamesakes(headings, headings) || speaksOfColumns(cells, headings) {
		return labelled
	}
	return nil
}

// follows reports a y after its x, or a z after its y, which no label parts.
func (h heading) follows(left heading) bool {
	return h.isPose() && left.isPose() && (h.role == roleY || h.role == roleZ) && h.role == left.role+1
}

// under returns the heading as it reads below a label. Only a bare axis takes
// its meaning from there: a name such as TX or yaw says what it is.
func (h heading) under(label string) heading {
	words, unit := wordsAndUnit(label)
	var measures, others []string
	for _, w := range words {
		if slices.Contains(measureWords, w) {
			measures = append(measures, w)
		} else {
			others = append(others, w)
		}
	}
	switch {
	case !h.bare || len(measures) == 0:
	case slices.ContainsFunc(measures, func(w string) bool { return !slices.Contains(placeWords, w) }):
		own, _ := wordsAndUnit(h.own)
		measured := classify(append(measures, own...), h.unit)
		h.role, h.fit = measured.role, measured.fit
	case h.role <= roleZ:
		h.fit++
	}
	h.name = strings.TrimSuffix(h.name, h.own) + label + " " + h.own
	h.body = strings.TrimSpace(h.body + " " + strings.Join(others, " "))
	h.unit = cmp.Or(h.unit, unit)
	return h
}

// countNamesakes counts the columns of a pose that have, in named, the name of
// an earlier one.
func countNamesakes(headings, named []heading) int {
	count, seen := 0, map[string]bool{}
	for i, h := range headings {
		if name := strings.ToLower(named[i].name); h.isPose() {
			if seen[name] {
				count++
			}
			seen[name] = true
		}
	}
	return count
}

// speaksOfColumns tells labels from a title where no columns need telling
// apart. Such a row names a column that has no name, repeats a measure, or has
// a measure alone in a cell and nothing foreign above the times and ids.
func speaksOfColumns(cells []string, headings []heading) bool {
	isMeasure := func(w string) bool { return slices.Contains(measureWords, w) }
	var alone, foreign bool
	for i, cell := range cells {
		var below heading
		if i < len(headings) {
			below = headings[i]
		}
		words, _ := wordsAndUnit(cell)
		repeated := i > 0 && cell == cells[i-1]
		switch above := readHeading(cell); {
		case below.name == "" && !repeated && above.fit >= plainFit:
			return true
		case !below.isPose():
			foreign = foreign || cell != "" && below.fit > 0 && (above.fit < plainFit || above.role != below.role)
		case slices.ContainsFunc(words, isMeasure) && repeated:
			return true
		case len(words) == 1 && isMeasure(words[0]):
			alone = true
		}
	}
	return alone && !foreign
}
