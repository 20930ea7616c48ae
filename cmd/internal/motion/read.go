package motion

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
)

var errTooLarge = fmt.Errorf("the file is larger than %d MiB: cut it into parts", maxFileBytes>>20)

// Load reads a motion file. An error is one line with the file's name, the
// line if one is at fault, and the cause.
func Load(path string, o Options) (*Motion, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	t := &table{options: &o}
	if o.Times != "" {
		if err := withFile(o.Times, t.readTimes); err != nil {
			return nil, err
		}
	}
	var m *Motion
	err := withFile(path, func(r io.Reader) (err error) {
		m, err = t.read(r)
		return err
	})
	return m, err
}

// withFile hands a file to read, and puts its name before any error.
func withFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		if info, statErr := file.Stat(); statErr == nil && info.Size() > maxFileBytes {
			err = errTooLarge
		} else {
			err = read(file)
		}
	}
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("%s: %w", path, err)
}

func (t *table) read(r io.Reader) (*Motion, error) {
	source := newLines(r)
	err := source.readAhead()
	if err != nil {
		return nil, err
	}
	t.layout, err = findLayout(source.ahead, t.options)
	if err != nil {
		return nil, err
	}
	if err := t.chooseClock(); err != nil {
		return nil, err
	}
	source.ahead, t.byID, t.unturned = source.ahead[t.start:], map[string]int{}, map[string]int{}
	source.commented = t.countComment
	narrowest := math.MaxInt
	var ln line
	var cells []string
	for {
		ln, cells, err = source.nextRow(t.separator, cells)
		if errors.Is(err, io.EOF) {
			return t.finish()
		}
		if err != nil {
			return nil, err
		}
		before := t.rows
		if err := t.add(ln, cells); err != nil {
			return nil, ln.fault(err)
		}
		if t.rows == before {
			continue
		}
		// Its last number may have lost digits, and would still read as one.
		if before > 1 && len(cells) < narrowest && source.endsIn(ln, t.separator) {
			return nil, ln.fault(fmt.Errorf("the file stops after %s of a row that should have %d: it was cut off, so complete the row or remove it",
				plural(len(cells), "cell"), narrowest))
		}
		narrowest = min(narrowest, len(cells))
	}
}
