package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// TooLongError reports a line over the limit. The reader can go on with the
// next one.
type TooLongError struct{ Limit int }

func (e *TooLongError) Error() string {
	return fmt.Sprintf("the line is longer than %d bytes", e.Limit)
}

// Reader yields a file's lines as UTF-8. It holds one line at a time, and from
// a pipe it waits for no more input than that line.
type Reader struct {
	source io.Reader
	text   *bufio.Reader // nil until the encoding is known
	limit  int
	line   []byte
	number int

	ended    bool // the last line had a line ending
	afterCR  bool // an LF that comes next belongs to the last line
	skipping bool // the rest of a line that was too long is still to come
}

// NewReader returns a reader of lines of at most limit bytes.
func NewReader(source io.Reader, limit int) *Reader { return &Reader{source: source, limit: limit} }

// Number returns the number, from 1, of the line that Next last returned or
// refused.
func (r *Reader) Number() int { return r.number }

// Ended reports whether the last line had a line ending. The last line of a file
// that was cut off has none.
func (r *Reader) Ended() bool { return r.ended }

// Next returns the next line without its ending, good until the next call. The
// error is [io.EOF] after the last line, wraps [ErrBinary] if the file is not
// text, and is a [*TooLongError] as soon as a line passes the limit.
func (r *Reader) Next() ([]byte, error) {
	if r.text == nil {
		text, err := decode(r.source)
		if err != nil {
			return nil, err
		}
		r.text = text
	}
	r.line = r.line[:0]
	r.ended = false
	for !r.ended {
		piece, err := r.piece()
		if errors.Is(err, io.EOF) && len(r.line) > 0 {
			break
		}
		if err != nil {
			return nil, err
		}
		if r.skipping {
			r.skipping = !r.ended
			r.ended = false
			continue
		}
		if len(r.line)+len(piece) > r.limit {
			r.number++
			r.skipping = !r.ended
			return nil, &TooLongError{r.limit}
		}
		r.line = append(r.line, piece...)
	}
	r.number++
	// Files that were joined end to end each start with a byte order mark.
	return bytes.TrimPrefix(r.line, []byte("\uFEFF")), nil
}

// piece consumes what is buffered, up to and including the next line ending.
func (r *Reader) piece() ([]byte, error) {
	if _, err := r.text.Peek(1); err != nil {
		return nil, err
	}
	buffered, _ := r.text.Peek(r.text.Buffered())
	end, used := len(buffered), len(buffered)
	if r.afterCR && buffered[0] == '\n' {
		end, used = 0, 1
	} else if i := bytes.IndexAny(buffered, "\r\n"); i >= 0 {
		end, used = i, i+1
		r.ended = true
	}
	r.afterCR = buffered[used-1] == '\r'
	_, err := r.text.Discard(used)
	return buffered[:end], err
}
