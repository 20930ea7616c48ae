package motion

import (
	"fmt"
	"strings"
)

func (t *table) note(text string) { t.notes = append(t.notes, text) }

// noteRows says what was left out of the rows, or filled in.
func (t *table) noteRows(repeats, filled int) {
	leftOut := func(rows tally, what string) {
		if rows.count > 0 {
			t.note(fmt.Sprintf("line %d: left out %s %s", rows.first, plural(rows.count, "row"), what))
		}
	}
	if len(t.titles) > 0 {
		leftOut(tally{len(t.titles), t.titles[0]}, "of titles or units above the samples")
	}
	leftOut(t.headers, "with the header over again")
	leftOut(t.lost, "with no position")
	leftOut(t.totals, "of totals")
	leftOut(t.comments, "with a comment mark in front; remove the mark if it is part of an id")
	if t.unnamed.count > 0 {
		t.note(fmt.Sprintf("line %d: left out the unnamed columns after column %d, which hold something in %s", t.unnamed.first, t.width, plural(t.unnamed.count, "row")))
	}
	if t.unfixed > 0 {
		t.note(fmt.Sprintf("left out %s at latitude 0 and longitude 0, where a receiver had no fix", plural(t.unfixed, "row")))
	}
	if n := len(t.unturned); n > 0 {
		t.note(fmt.Sprintf("found no rotation for %d of the entities", n))
	}
	if repeats > 0 {
		t.note(fmt.Sprintf("left out %s that a later row with the same entity and time replaces", plural(repeats, "row")))
	}
	if filled > 0 {
		t.note(fmt.Sprintf("kept the entity's last height in %s with no z", plural(filled, "row")))
	}
}

// noteOptions says where the options and the file disagree. clock is how the
// times were understood.
func (t *table) noteOptions(clock string) {
	for r := roleX; r <= roleZ; r++ {
		if c := t.columns[r]; c.found() && c.number <= len(t.headings) && t.headings[c.number-1].isRotation() {
			t.note(fmt.Sprintf("--columns takes %s from %v, whose name says that it is part of a rotation", roleNames[r], c))
		}
	}
	if t.options.Rate != 0 && !strings.HasPrefix(clock, "frames") {
		t.note("--rate is not used: the file has times of its own")
	}
}
