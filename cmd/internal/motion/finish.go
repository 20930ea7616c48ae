package motion

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// finish settles what only the whole file can, and returns its motion.
func (t *table) finish() (*Motion, error) {
	if len(t.tracks) == 0 {
		return nil, errors.New("no samples: there is no row with a position below the header")
	}
	if n := len(t.clock.times); n > t.rows {
		return nil, fmt.Errorf("%d rows, but %s holds %d times: it needs one for each row", t.rows, t.options.Times, n)
	}
	m := &Motion{Tracks: t.tracks, Format: t.format, Columns: t.columns.String(), Unused: t.columns.unused(t.headings), Rotation: "none"}
	var err error
	m.Seconds, m.Clock, err = t.settleTimes()
	if err != nil {
		return nil, err
	}
	switch {
	case t.matrix > 0:
		m.Rotation = "matrix"
	case t.columns[roleQW].found():
		m.Rotation = "quaternion"
	case t.columns[roleYaw].found():
		unit, err := t.settleAngles()
		if err != nil {
			return nil, err
		}
		m.Rotation = "angles in " + unit
	}
	filled := fillHeights(m.Tracks)
	repeats, conflicts := dropRepeats(m.Tracks)
	if conflicts > t.rows/10 {
		return nil, fmt.Errorf("%d of %d rows put an entity in a second place at the same time: name the column that tells entities apart with --columns id=NAME, or a finer clock with --columns time=NAME",
			conflicts, t.rows)
	}
	sortByID(m.Tracks)

	m.Notes = t.notes
	note := func(rows tally, what string) {
		if rows.count > 0 {
			m.Notes = append(m.Notes, fmt.Sprintf("line %d: left out %s %s", rows.first, plural(rows.count, "row"), what))
		}
	}
	if len(t.titles) > 0 {
		note(tally{len(t.titles), t.titles[0]}, "of titles or units above the samples")
	}
	note(t.headers, "with the header over again")
	note(t.lost, "with no position")
	note(t.totals, "of totals")
	note(t.comments, "with a comment mark in front; remove the mark if it is part of an id")
	if t.unnamed.count > 0 {
		m.Notes = append(m.Notes, fmt.Sprintf("line %d: left out the unnamed columns after column %d, which hold something in %s", t.unnamed.first, t.width, plural(t.unnamed.count, "row")))
	}
	for r := roleX; r <= roleZ; r++ {
		if c := t.columns[r]; c.found() && c.number <= len(t.headings) && t.headings[c.number-1].isRotation() {
			m.Notes = append(m.Notes, fmt.Sprintf("--columns takes %s from %v, whose name says that it is part of a rotation", roleNames[r], c))
		}
	}
	if n := len(t.unturned); n > 0 {
		m.Notes = append(m.Notes, fmt.Sprintf("found no rotation for %d of the entities", n))
	}
	if repeats > 0 {
		m.Notes = append(m.Notes, fmt.Sprintf("left out %s that a later row with the same entity and time replaces", plural(repeats, "row")))
	}
	if filled > 0 {
		m.Notes = append(m.Notes, fmt.Sprintf("kept the entity's last height in %s with no z", plural(filled, "row")))
	}
	if t.options.Rate != 0 && !strings.HasPrefix(m.Clock, "frames") {
		m.Notes = append(m.Notes, "--rate is not used: the file has times of its own")
	}
	return m, nil
}

// fillHeights gives a sample with no height its track's last one, or zero in a
// flat track. It returns how many it filled in tracks that are not flat.
func fillHeights(tracks []Track) (filled int) {
	for _, track := range tracks {
		height := 0.0
		known := slices.IndexFunc(track.Samples, func(s Sample) bool { return !math.IsNaN(s.Position[2]) })
		if known >= 0 {
			height = track.Samples[known].Position[2]
		}
		for i := range track.Samples {
			z := &track.Samples[i].Position[2]
			if !math.IsNaN(*z) {
				height = *z
				continue
			}
			*z = height
			if known >= 0 {
				filled++
			}
		}
	}
	return filled
}

// dropRepeats keeps the last of a track's samples for each time. conflicts
// counts those dropped that were somewhere else.
func dropRepeats(tracks []Track) (repeats, conflicts int) {
	for i := range tracks {
		kept := tracks[i].Samples[:1]
		for _, s := range tracks[i].Samples[1:] {
			last := &kept[len(kept)-1]
			if s.Time != last.Time {
				kept = append(kept, s)
				continue
			}
			repeats++
			if s.Position != last.Position {
				conflicts++
			}
			*last = s
		}
		tracks[i].Samples = kept
	}
	return repeats, conflicts
}

// sortByID puts numbers first, by value, and then names, with p2 before p10.
func sortByID(tracks []Track) {
	key := func(id string) (string, float64) {
		if v, err := strconv.ParseFloat(id, 64); err == nil {
			return "", v
		}
		name := strings.TrimRight(id, "0123456789")
		return name, decimal(id[len(name):])
	}
	slices.SortFunc(tracks, func(a, b Track) int {
		nameA, numberA := key(a.ID)
		nameB, numberB := key(b.ID)
		return cmp.Or(cmp.Compare(nameA, nameB), cmp.Compare(numberA, numberB), cmp.Compare(a.ID, b.ID))
	})
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
