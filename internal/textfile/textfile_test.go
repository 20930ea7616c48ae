package textfile_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/driftless/driftless/internal/textfile"
)

func linesOf(t *testing.T, source io.Reader, limit int) (lines []string) {
	t.Helper()
	r := textfile.NewReader(source, limit)
	for {
		line, err := r.Next()
		if _, tooLong := errors.AsType[*textfile.TooLongError](err); tooLong {
			line, err = []byte("too long"), nil
		}
		if errors.Is(err, io.EOF) {
			return lines
		}
		lines = append(lines, string(line))
		if err != nil || r.Number() != len(lines) {
			t.Fatalf("line %d has the number %d and the error %v", len(lines), r.Number(), err)
		}
	}
}

func inUTF16(text string, bigEndian bool) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		pair := []byte{byte(unit), byte(unit >> 8)}
		if bigEndian {
			slices.Reverse(pair)
		}
		out = append(out, pair...)
	}
	return string(out)
}

func TestEveryWayOfSavingGivesTheSameLines(t *testing.T) {
	const clean = "t,x\n\n1,größe 🚢\nend\n"
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	for name, saved := range map[string]string{
		"clean":              clean,
		"no last ending":     strings.TrimSuffix(clean, "\n"),
		"CRLF":               windows,
		"CR":                 strings.ReplaceAll(clean, "\n", "\r"),
		"BOM":                "\uFEFF" + windows,
		"joined files":       strings.Replace(clean, "end", "\uFEFFend", 1),
		"UTF-16LE":           inUTF16("\uFEFF"+windows, false),
		"UTF-16BE":           inUTF16("\uFEFF"+clean, true),
		"UTF-16LE, unmarked": inUTF16(windows, false),
		"UTF-16BE, unmarked": inUTF16(clean, true),
	} {
		for _, source := range []io.Reader{strings.NewReader(saved), iotest.OneByteReader(strings.NewReader(saved))} {
			if got := linesOf(t, source, 100); !slices.Equal(got, []string{"t,x", "", "1,größe 🚢", "end"}) {
				t.Errorf("%s gives %q", name, got)
			}
		}
	}
}

func TestALongLineCostsOnlyItself(t *testing.T) {
	text := "12345\r\n123456\r\n" + strings.Repeat("x", 200_000) + "\r\nok\n1234567"
	want := []string{"12345", "too long", "too long", "ok", "too long"}
	if got := linesOf(t, strings.NewReader(text), 5); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALongLineIsRefusedBeforeItsEnd(t *testing.T) {
	source := bytes.NewReader(bytes.Repeat([]byte("x"), 1<<20))
	if _, err := textfile.NewReader(source, 1000).Next(); err == nil || source.Len() < 1<<19 {
		t.Errorf("got %v with %d bytes unread", err, source.Len())
	}
}

func TestBinaryFilesAreRefusedByName(t *testing.T) {
	for content, want := range map[string]string{
		"\x1f\x8b\x08\x00":                    "gzip",
		"PK\x03\x04abc":                       "zip",
		"\xff\xfe\x00\x00a\x00\x00\x00":       "UTF-32",
		"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR": "binary data",
		"\x00\x00\x00\x00\x00":                "binary data",
	} {
		_, err := textfile.NewReader(strings.NewReader(content), 100).Next()
		if !errors.Is(err, textfile.ErrBinary) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want it to mention %s", content, err, want)
		}
	}
}

func TestEndedTellsACutFromAWholeLine(t *testing.T) {
	r := textfile.NewReader(strings.NewReader("whole\ncut"), 100)
	for _, want := range []bool{true, false} {
		if line, err := r.Next(); err != nil || r.Ended() != want {
			t.Errorf("%q: Ended is %v, with the error %v", line, r.Ended(), err)
		}
	}
}
