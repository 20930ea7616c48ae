//go:build !purego

package wire

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"unsafe"

	"github.com/driftless/driftless/interp"
)

func TestTheDecodingKernelKnowsAPosesLayout(t *testing.T) {
	var pose interp.Pose
	if unsafe.Sizeof(pose) != 56 || unsafe.Offsetof(pose.Position) != 0 || unsafe.Offsetof(pose.Rotation) != 24 {
		t.Error("plain_amd64.s has other offsets for an interp.Pose")
	}
}

// readAll returns the lines of some frames, and the error that ends them.
func readAll(t *testing.T, greeting []byte, frames [][]byte, vectors bool) []byte {
	defer func(was bool) { readsVectors = was }(readsVectors)
	readsVectors = readsVectors && vectors
	r := newReader(t, greeting, true)
	var all []byte
	for _, frame := range frames {
		lines, err := r.read(frame)
		all = append(all, lines...)
		if err != nil {
			return fmt.Append(all, err)
		}
	}
	return all
}

func TestTheDecodingKernelReadsWhatPlainGoDoes(t *testing.T) {
	for seed := range uint64(9) {
		s, dice := crowdStream(t, seed), newWanderer(seed)
		got, want := bytes.Split(readAll(t, s.greeting, s.frames, true), []byte("\n")), bytes.Split(bytes.Join(s.want, nil), []byte("\n"))
		slices.SortFunc(got, bytes.Compare)
		slices.SortFunc(want, bytes.Compare)
		if !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("seed %d: the stream is not read as it was written", seed)
		}
		for range 12 {
			frames, spoilt := slices.Clone(s.frames[:4]), slices.Clone(s.frames[3])
			at := dice.IntN(len(spoilt))
			switch dice.IntN(3) {
			case 0:
				spoilt[at] ^= 1 << dice.IntN(8)
			case 1:
				clear(spoilt[at:min(at+dice.IntN(9), len(spoilt))])
			default:
				spoilt = spoilt[:at:at]
			}
			frames[3] = spoilt
			if !bytes.Equal(readAll(t, s.greeting, frames, true), readAll(t, s.greeting, frames, false)) {
				t.Fatalf("seed %d: a frame that is spoilt at byte %d is read in two ways", seed, at)
			}
		}
	}
}
