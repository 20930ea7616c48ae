package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"unicode/utf8"
)

// encoding/json checks a line's syntax, and the functions here then cut the
// valid text into its parts. Unmarshal cannot do that part: it matches keys in
// any case, lets a repeated key win and reads null as zero.

// raw is the text of one valid JSON value, with no space around it.
type raw []byte

// errCutShort is the cause for text that is valid as far as it goes.
var errCutShort = errors.New("the JSON ends too soon: each object must be whole, on one line")

func checkSyntax(line []byte) error {
	if !json.Valid(line) {
		var whole json.RawMessage
		// A space ends any literal, so a failure at or past it means that the text ran out.
		err := json.Unmarshal(append(bytes.Clone(line), ' '), &whole)
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && syntax.Offset <= int64(len(line)) {
			return fmt.Errorf("not JSON at byte %d: %w", syntax.Offset, err)
		}
		return errCutShort
	}
	if !utf8.Valid(line) {
		return errors.New("the text is not UTF-8")
	}
	return nil
}

// parts yields an array's elements, or an object's keys and values in turn. Any other value has none.
func (r raw) parts() iter.Seq[raw] {
	return func(yield func(raw) bool) {
		if r[0] != '[' && r[0] != '{' {
			return
		}
		for i := 1; i < len(r)-1; {
			if isSeparator(r[i]) {
				i++
				continue
			}
			end := r.endOfValue(i)
			if !yield(r[i:end:end]) {
				return
			}
			i = end
		}
	}
}

// members yields an object's keys, unquoted, with their values.
func (r raw) members() iter.Seq2[[]byte, raw] {
	return func(yield func([]byte, raw) bool) {
		var key raw
		for part := range r.parts() {
			if key == nil {
				key = part
				continue
			}
			if !yield(key.unquoted(), part) {
				return
			}
			key = nil
		}
	}
}

func isSeparator(c byte) bool { return c <= ' ' || c == ',' || c == ':' }

func (r raw) endOfValue(i int) int {
	for depth := 0; ; i++ {
		switch c := r[i]; {
		case c == '"':
			i++
			for r[i] != '"' {
				if r[i] == '\\' {
					i++
				}
				i++
			}
		case c == '[' || c == '{':
			depth++
		case depth == 0 && (c == ']' || c == '}' || isSeparator(c)):
			return i
		case c == ']' || c == '}':
			depth--
		}
	}
}

func (r raw) isNumber() bool { return r[0] == '-' || r[0] >= '0' && r[0] <= '9' }

// unquoted returns a string's content.
func (r raw) unquoted() []byte {
	if bytes.IndexByte(r, '\\') < 0 {
		return r[1 : len(r)-1]
	}
	var s string
	_ = json.Unmarshal(r, &s) // r is a valid string, so this cannot fail
	return []byte(s)
}

// String shortens the value for an error message.
func (r raw) String() string {
	const most = 60
	if len(r) <= most {
		return string(r)
	}
	return string(bytes.ToValidUTF8(r[:most], nil)) + "…"
}
