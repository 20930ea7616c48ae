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
	fromDegrees := t.columns[roleX].coordinate != ""
	if fromDegrees {
		t.tracks, t.unfixed = dropUnfixed(t.tracks)
	}
	m := &Motion{Tracks: t.tracks, fromDegrees: fromDegrees, Format: t.format, Columns: t.columns.String(), Unused: t.columns.unused(t.headings), Rotation: "none"}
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

	t.noteRows(repeats, filled)
	t.noteOptions(m.Clock)
	if m.fromDegrees {
		t.note(t.columns.toMetres(m.Tracks))
	}
	if note := markTeleports(m.Tracks, t.options.TeleportDistance); note != "" {
		t.note(note)
	}
	m.Notes = t.notes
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
