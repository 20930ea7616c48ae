package motion

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/driftless/driftless/internal/textfile"
)

// A line is some text and its number in the file.
type line struct {
	number int
	text   string
}

func (l line) isComment() bool {
	_, comment := uncomment(l.text)
	return comment
}

// fault puts the line's number before an error, if there is one.
func (l line) fault(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("line %d: %w", l.number, err)
}

// lines yields the lines of a file that hold something.
type lines struct {
	reader *textfile.Reader
	bytes  int
	// ahead has been read already, to find the layout.
	ahead []line
	// commented, if set, is shown each comment that nextRow passes over.
	commented func(line)
}

func newLines(r io.Reader) *lines { return &lines{reader: textfile.NewReader(r, maxLineBytes)} }

// readAhead fills ahead with the top of the file.
func (l *lines) readAhead() error {
	var head []line
	for len(head) < headRows && l.bytes < 4*maxLineBytes {
		ln, err := l.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return err
		}
		head = append(head, ln)
	}
	l.ahead = head
	if len(head) == 0 {
		return errors.New("the file is empty")
	}
	return nil
}

func (l *lines) next() (line, error) {
	if len(l.ahead) > 0 {
		ln := l.ahead[0]
		l.ahead = l.ahead[1:]
		return ln, nil
	}
	for {
		text, err := l.reader.Next()
		ln := line{l.reader.Number(), string(text)}
		if !utf8.Valid(text) { // as Excel saves a CSV file; every byte has a meaning
			ln.text, _ = charmap.Windows1252.NewDecoder().String(ln.text)
		}
		l.bytes += len(text) + 1
		if l.bytes > maxFileBytes {
			return ln, errTooLarge
		}
		if _, long := errors.AsType[*textfile.TooLongError](err); long {
			return ln, ln.fault(err)
		}
		if err != nil || !isDecoration(ln.text) {
			return ln, err
		}
	}
}

// endsIn reports whether the file stops in a row, with no line ending or
// separator after it.
func (l *lines) endsIn(row line, s separator) bool {
	return row.number == l.reader.Number() && !l.reader.Ended() && !strings.HasSuffix(row.text, string(s))
}

// nextRow splits the next line that is no comment into cells, together with
// any lines that a quoted cell runs into.
func (l *lines) nextRow(s separator, cells []string) (line, []string, error) {
	ln, err := l.next()
	for err == nil && ln.isComment() {
		if l.commented != nil {
			l.commented(ln)
		}
		ln, err = l.next()
	}
	if err != nil {
		return ln, cells, err
	}
	cells, open := s.split(cells[:0], ln.text)
	for joined := 0; open; joined++ {
		more, err := l.next()
		if errors.Is(err, io.EOF) || joined == maxCellLines || len(ln.text) > maxLineBytes {
			return ln, cells, ln.fault(errors.New("a quote opens and is not closed"))
		}
		if err != nil {
			return ln, cells, err
		}
		ln.text = strings.Join([]string{ln.text, more.text}, " ")
		cells, open = s.split(cells[:0], ln.text)
	}
	return ln, cells, nil
}
