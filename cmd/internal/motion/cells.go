package motion

import (
	"strings"
	"unicode"
)

// A separator is the character between cells.
type separator byte

// spaces stands for any run of white space.
const spaces separator = ' '

// split appends a line's trimmed cells to cells, leaving out empty ones at the
// end. open reports a quoted cell that goes on in the next line.
func (s separator) split(cells []string, line string) (_ []string, open bool) {
	cells, open = s.splitAll(cells, line)
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells, open
}

// width counts a line's cells, with the empty ones at its end.
func (s separator) width(line string) int {
	if s == spaces {
		line = strings.TrimSpace(line)
	}
	cells, _ := s.splitAll(nil, line)
	return len(cells)
}

func (s separator) splitAll(cells []string, line string) (_ []string, open bool) {
	for {
		if s == spaces {
			line = strings.TrimLeftFunc(line, unicode.IsSpace)
		} else {
			line = strings.TrimLeft(line, " ")
		}
		var quoted string
		if strings.HasPrefix(line, `"`) {
			quoted, line, open = unquote(line[1:])
		}
		end := strings.IndexByte(line, byte(s))
		if s == spaces {
			end = strings.IndexFunc(line, unicode.IsSpace)
		}
		if end < 0 {
			return append(cells, strings.TrimSpace(quoted+line)), open
		}
		cells = append(cells, strings.TrimSpace(quoted+line[:end]))
		line = line[end:]
		if s != spaces {
			line = line[1:]
		}
	}
}

// unquote reads up to the closing quote, in which a doubled quote is a quote.
func unquote(text string) (cell, rest string, open bool) {
	for at := 0; ; at += 2 {
		quote := strings.IndexByte(text[at:], '"')
		if quote < 0 {
			return text, "", true
		}
		at += quote
		if !strings.HasPrefix(text[at:], `""`) {
			return strings.ReplaceAll(text[:at], `""`, `"`), text[at+1:], false
		}
	}
}

// uncomment returns the text of a comment line, and whether it is one. A
// spreadsheet may have put the comment in quotes. Any other line comes back
// whole, since a tab at its start stands for an empty cell.
func uncomment(line string) (string, bool) {
	text, quoted := strings.CutPrefix(strings.TrimLeftFunc(line, unicode.IsSpace), `"`)
	for _, mark := range []string{"#", "%", "//"} {
		if strings.HasPrefix(text, mark) && !isSpreadsheetError(text) {
			text = strings.TrimLeft(text, mark)
			if quoted {
				text = `"` + text
			}
			return text, true
		}
	}
	return line, false
}

// isSpreadsheetError tells a row that begins with a failed formula, or with a
// cell too narrow for its number, from a comment.
func isSpreadsheetError(text string) bool {
	for _, name := range []string{"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", "#NULL!"} {
		if strings.HasPrefix(text, name) {
			return true
		}
	}
	rest := strings.TrimLeft(text, "#")
	return len(text)-len(rest) > 3 && len(rest) > 1 && strings.ContainsRune(",;\t", rune(rest[0])) && strings.ContainsAny(rest, "0123456789")
}

// isDecoration reports a line that holds no data: a blank one, a row of bare
// separators, a rule, or the fence of a code block.
func isDecoration(line string) bool {
	return strings.HasPrefix(line, "```") || !strings.ContainsFunc(line, func(r rune) bool {
		return !unicode.IsSpace(r) && !strings.ContainsRune(",;|\"-=:+\x1a", r)
	})
}
