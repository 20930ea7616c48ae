package motion

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

var errNoSuchColumn = errors.New("names no column: give a name from the header or a number from 1")

// candidates has, for each role, the indexes of the columns that could take it.
type candidates [roles][]int

// findCandidates gives each role the columns that the options name, or else
// those whose names fit it best. headings is nil for a file with no header.
func findCandidates(headings []heading, o *Options) (candidates, error) {
	var c candidates
	var given [roles]bool
	free := indexes(headings)
	var err error
	for r := range roleLat {
		var choice string
		choice, given[r] = o.column(r)
		if c[r], err = findChoice(headings, choice); err != nil {
			return c, fmt.Errorf("--columns %s=%s %w", o.roleName(r), choice, err)
		}
		if len(c[r]) == 1 {
			free = slices.DeleteFunc(free, func(i int) bool { return i == c[r][0] })
		}
	}
	body := "" // whose position is read: another body's columns are no candidates
	fill := func(r role) {
		switch {
		case !given[r]:
			c[r] = bestFits(headings, free, r, body)
		case len(c[r]) > 1:
			if best := bestFits(headings, c[r], r, body); len(best) > 0 {
				c[r] = best
			}
		}
	}
	fill(roleX)
	if x := c[roleX]; len(x) == 1 && x[0] < len(headings) {
		body = headings[x[0]].body
	}
	for r := range roles {
		fill(r)
	}
	return c, nil
}

// findChoice returns the columns that a name or a number from 1 stands for.
func findChoice(headings []heading, choice string) ([]int, error) {
	if choice == "" {
		return nil, nil
	}
	named := slices.DeleteFunc(indexes(headings), func(i int) bool {
		return !strings.EqualFold(headings[i].name, choice) && !strings.EqualFold(headings[i].own, choice)
	})
	if len(named) > 0 {
		return named, nil
	}
	if n, err := strconv.Atoi(choice); err == nil && n > 0 {
		return []int{n - 1}, nil
	}
	return nil, errNoSuchColumn
}

// bestFits returns those of some columns that fit a role best.
func bestFits(headings []heading, among []int, r role, body string) (best []int) {
	fit := 1
	for _, i := range among {
		h := headings[i]
		if h.role != r || h.fit < fit || body != "" && h.body != "" && h.body != body {
			continue
		}
		if h.fit > fit {
			fit, best = h.fit, nil
		}
		best = append(best, i)
	}
	return best
}

func indexes(headings []heading) []int {
	all := make([]int, len(headings))
	for i := range all {
		all[i] = i
	}
	return all
}
