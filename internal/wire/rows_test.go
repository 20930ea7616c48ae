package wire

import (
	"math/bits"
	"testing"
)

func TestTheTablesAgreeWithCountingBits(t *testing.T) {
	for order := range uint8(maxOrder + 1) {
		for v := uint64(0); v < 1<<30; v += 1 + v/50 {
			var w bitWriter
			w.golomb(v, order)
			w.put(1<<wordBits-1, wordBits)
			r := bitReader{data: w.align()}
			got, size := residual(r.peek(), order)
			want := r.golomb(order)
			// A long code may be left to the plain reader, but no short one.
			if size <= wordBits && (got != want || size != r.at) || size > wordBits && v < 1<<(codeSizeBits-1) {
				t.Fatalf("%d at order %d is read as %d, in %d bits", v, order, got, size)
			}
			var track Track
			track.learn(0, v)
			if int(track.orders[0]) != min(bits.Len64(v/2), maxOrder) {
				t.Fatalf("the order after %d is %d", v, track.orders[0])
			}
		}
	}
}

func TestAWordIsWhatPeekReturnsUpToTheEndAndBeyond(t *testing.T) {
	data := []byte("twelve bytes")
	for at := range uint(8*len(data) + 200) {
		r := bitReader{data: data, at: at}
		if got, want := wordAt(data, at), r.peek(); got != want {
			t.Fatalf("at bit %d it is %x, and not %x", at, got, want)
		}
	}
}
