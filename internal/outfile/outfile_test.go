package outfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileIsReplacedOnlyOnCommit(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "out.txt")
	for _, c := range []struct {
		text, want string
		commit     bool
	}{{"first", "first", true}, {"abandoned", "first", false}, {"second", "second", true}} {
		f, err := Create(path)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = f.WriteString(c.text)
		if c.commit {
			err = f.Commit()
		}
		f.Discard()
		got, _ := os.ReadFile(path)
		if entries, _ := os.ReadDir(folder); err != nil || string(got) != c.want || len(entries) != 1 {
			t.Errorf("after %q: %v, the file holds %q, and the folder %v", c.text, err, got, entries)
		}
	}
}

func TestAPathThatCannotBeWrittenFailsAtOnce(t *testing.T) {
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "missing", "out.txt")} {
		if _, err := Create(path); err == nil || !strings.HasPrefix(err.Error(), "cannot write "+path+":") {
			t.Errorf("%s: the error is %v", path, err)
		}
	}
}
