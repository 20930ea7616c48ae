package textfile

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable returns text as one line that is safe to show on a terminal.
// Control characters, line breaks, marks that reorder text and bytes that are
// not UTF-8 become escapes such as \x1b. All else is kept, backslashes too, so
// a Windows path reads as it was typed and a second pass changes nothing.
func Printable(text string) string {
	var shown strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		char, invalid := text[:size], r == utf8.RuneError && size == 1
		if invalid || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			char = strings.Trim(strconv.QuoteToASCII(char), `"`)
		}
		shown.WriteString(char)
		text = text[size:]
	}
	return shown.String()
}
