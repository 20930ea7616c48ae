package textfile

import "testing"

func TestPrintableEscapesOnlyWhatATerminalWouldObey(t *testing.T) {
	const ordinary = `C:\runs\"Müller" 走る 🚀 �.csv`
	for text, want := range map[string]string{
		"":                    "",
		ordinary:              ordinary,
		"a\x1b[2Jb\a":         `a\x1b[2Jb\a`,
		"a\r\nb\tc\x00\x7f":   `a\r\nb\tc\x00\x7f`,
		"a\u009b2J\x9b2J\xff": `a\u009b2J\x9b2J\xff`,
		"a\u202evsc\u2028":    `a\u202evsc\u2028`,
	} {
		if got := Printable(text); got != want || Printable(got) != want {
			t.Errorf("%q is shown as %q, want %q", text, got, want)
		}
	}
}
