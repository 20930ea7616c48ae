package outfile

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File gathers what is written beside its final place, and moves there on
// Commit. Until then any earlier file of that name stays as it was.
type File struct {
	*bufio.Writer
	file *os.File
	path string
	// target is where the file moves to. It is empty for a pipe or a device,
	// which is written directly.
	target string
}

// Create starts a file, so that a path that cannot be written fails before the
// work is done. Defer Discard.
func Create(path string) (*File, error) {
	f := &File{path: path, target: path}
	if real, err := filepath.EvalSymlinks(path); err == nil {
		f.target = real
	}
	mode := fs.FileMode(0o666)
	info, err := os.Stat(path)
	if err == nil {
		mode = info.Mode()
	}
	if mode.IsRegular() {
		f.file, err = os.OpenFile(filepath.Join(filepath.Dir(f.target), ".part-"+rand.Text()), os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	} else {
		f.target = ""
		f.file, err = os.OpenFile(path, os.O_WRONLY, 0)
	}
	if err != nil {
		return nil, f.fault(err)
	}
	f.Writer = bufio.NewWriter(f.file)
	return f, nil
}

// Commit puts the file in its place, unless any write to it failed.
func (f *File) Commit() error {
	if f.target == "" {
		return f.fault(cmp.Or(f.Flush(), f.file.Close()))
	}
	if err := cmp.Or(f.Flush(), f.file.Sync(), f.file.Close()); err != nil {
		return f.fault(err)
	}
	return f.fault(os.Rename(f.file.Name(), f.target))
}

// Discard removes what was written. After Commit it does nothing.
func (f *File) Discard() {
	f.file.Close()
	if f.target != "" {
		os.Remove(f.file.Name())
	}
}

// fault names the path that the user gave, and not the temporary one.
func (f *File) fault(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.path, err)
}

// Distinct refuses an output that would replace the other output or an input.
func Distinct(report, record string, inputs ...string) error {
	paths := append([]string{report, record}, inputs...)
	for i, output := range paths[:2] {
		for _, other := range paths[i+1:] {
			if output != "" && sameFile(output, other) {
				return fmt.Errorf("%s is named twice, and writing it would destroy one of the two: choose another name", output)
			}
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA != nil || errB != nil {
		return filepath.Clean(a) == filepath.Clean(b)
	}
	return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
}
