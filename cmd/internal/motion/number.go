package motion

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A mark is the decimal mark of a file. It decides only what a number such as
// 1,234 or 1.234 means: every other number shows its own mark.
type mark byte

const (
	unknownMark mark = 0
	point       mark = '.'
	comma       mark = ','
)

var (
	errNotNumber = errors.New("is not a number")
	errNotFinite = errors.New("is not a finite number")
	errOpenMark  = errors.New("may have a decimal comma or a thousands comma: say which with --decimal comma or --decimal point")

	// grouped is a whole number with marks between its thousands.
	grouped = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}([.,' ]\d{3})+$`)
)

// parse reads a finite number as any locale or spreadsheet writes it.
func (m mark) parse(cell string) (float64, error) {
	if m != comma && !strings.ContainsAny(cell, "xX_") {
		if v, err := strconv.ParseFloat(cell, 64); err == nil || errors.Is(err, strconv.ErrRange) {
			return finite(v)
		}
	}
	text := plainSigns(cell)
	own := markOf(text)
	switch {
	case own != unknownMark:
	case m == unknownMark && strings.Contains(text, ",") && grouped.MatchString(text):
		return 0, errOpenMark
	default:
		own = cmp.Or(m, point)
	}
	whole, fraction, split := strings.Cut(text, string(own))
	if strings.ContainsAny(whole, ".,' ") {
		if !grouped.MatchString(whole) {
			return 0, errNotNumber
		}
		whole = strings.Map(func(r rune) rune {
			if strings.ContainsRune(".,' ", r) {
				return -1
			}
			return r
		}, whole)
	}
	if split {
		if fraction == "" && own == comma {
			return 0, errNotNumber
		}
		whole += "." + fraction
	}
	v, err := strconv.ParseFloat(whole, 64)
	if err != nil && !errors.Is(err, strconv.ErrRange) || strings.ContainsAny(whole, "xX_") {
		return 0, errNotNumber
	}
	return finite(v)
}

func finite(v float64) (float64, error) {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return 0, errNotFinite
	}
	return v, nil
}

// plainSigns rewrites typographic digits, spaces and signs, a trailing minus
// and an accountant's brackets in ASCII with the sign first.
func plainSigns(text string) string {
	if utf8.RuneCountInString(text) != len(text) {
		text = strings.Map(func(r rune) rune {
			switch r {
			case '−', '–':
				return '-'
			case '’':
				return '\''
			}
			return r
		}, norm.NFKC.String(text))
	}
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		return "-" + text[1:len(text)-1]
	}
	if rest, ok := strings.CutSuffix(text, "-"); ok {
		return "-" + rest
	}
	return text
}

// markOf returns the decimal mark that a number shows, if it shows one.
func markOf(text string) mark {
	last := strings.LastIndexAny(text, ".,")
	if last < 0 {
		return unknownMark
	}
	m, before := mark(text[last]), text[:last]
	switch {
	case strings.IndexByte(before, byte(m)) >= 0: // repeated, so it groups thousands
		return point + comma - m
	case len(text)-last == 4 && !strings.ContainsAny(before, ".,' ") && grouped.MatchString(text):
		return unknownMark
	}
	return m
}

// isBlank reports a cell that says there is no value.
func isBlank(cell string) bool {
	if len(cell) > 4 {
		return false
	}
	switch strings.ToLower(cell) {
	case "", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-":
		return true
	}
	return false
}
