package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrBinary is the cause for a file that does not hold text.
var ErrBinary = errors.New("not a text file")

const (
	bufferSize = 64 << 10
	// sniffSize is how much of a file's start decides what it is.
	sniffSize = 1024
)

// decode returns the source as UTF-8.
func decode(source io.Reader) (*bufio.Reader, error) {
	text := bufio.NewReaderSize(source, bufferSize)
	start, err := peek(text, 4)
	if err != nil {
		return nil, err
	}
	if err := knownBinary(start); err != nil {
		return nil, err
	}
	if order, ok := utf16Order(start); ok {
		decoder := unicode.UTF16(order, unicode.UseBOM).NewDecoder()
		text = bufio.NewReaderSize(transform.NewReader(text, decoder), bufferSize)
		start, err = peek(text, 1)
		if err != nil {
			return nil, err
		}
	}
	// Only the first line is judged, so that damage further on costs one line.
	if end := bytes.IndexAny(start, "\r\n"); end >= 0 && bytes.ContainsAny(start[:end], "{,; \t") && !hasControl(start[:end]) {
		return text, nil
	}
	if hasControl(start) {
		return nil, fmt.Errorf("%w: it holds binary data; save it as UTF-8 or UTF-16 text", ErrBinary)
	}
	return text, nil
}

// peek waits for least bytes, and returns what has come by then.
func peek(text *bufio.Reader, least int) ([]byte, error) {
	if _, err := text.Peek(least); err != nil && err != io.EOF {
		return nil, err
	}
	return text.Peek(min(text.Buffered(), sniffSize))
}

// knownBinary names the formats that people mistake for text.
func knownBinary(start []byte) error {
	for _, format := range [...]struct{ magic, remedy string }{
		{"\x1f\x8b", "it is compressed with gzip; unpack it first"},
		{"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it first"},
		{"PK\x03\x04", "it is a zip archive or a spreadsheet; unpack it, or export it as text"},
		{"\xd0\xcf\x11\xe0", "it is an Office document; export it as text"},
		{"\xff\xfe\x00\x00", "it is UTF-32; save it as UTF-8"},
		{"\x00\x00\xfe\xff", "it is UTF-32; save it as UTF-8"},
	} {
		if bytes.HasPrefix(start, []byte(format.magic)) {
			return fmt.Errorf("%w: %s", ErrBinary, format.remedy)
		}
	}
	return nil
}

// utf16Order recognises UTF-16 by its byte order mark, or by the zero byte in each
// of the first two characters.
func utf16Order(start []byte) (unicode.Endianness, bool) {
	zeroAt := func(i int) bool {
		return len(start) >= 4 && start[i] == 0 && start[i+2] == 0 && start[1-i] != 0 && start[3-i] != 0
	}
	if bytes.HasPrefix(start, []byte{0xff, 0xfe}) || zeroAt(1) {
		return unicode.LittleEndian, true
	}
	return unicode.BigEndian, bytes.HasPrefix(start, []byte{0xfe, 0xff}) || zeroAt(0)
}

// hasControl looks for control characters that no editor leaves in text. Form
// feed, escape and the end-of-file mark of DOS are not among them.
func hasControl(start []byte) bool {
	return bytes.ContainsFunc(start, func(c rune) bool { return c < '\t' || c > '\r' && c < 0x1a })
}
