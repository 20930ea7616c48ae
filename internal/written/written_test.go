package written

import (
	"slices"
	"testing"
)

func TestEachReaderGetsEachWriteOnce(t *testing.T) {
	var m Marks
	Note(&m, 9)
	if m.rounds != nil {
		t.Fatal("marks with no reader take memory")
	}
	often, seldom := NewReader(&m), NewReader(&m)
	for _, writes := range [][]uint32{{3, 5}, {}, {1, 5}} {
		for _, index := range writes {
			Note(&m, index)
		}
		if got := slices.Collect(often.Read()); !slices.Equal(got, writes) {
			t.Fatalf("it read %v, want %v", got, writes)
		}
	}
	if got := slices.Collect(seldom.Read()); !slices.Equal(got, []uint32{1, 3, 5}) {
		t.Errorf("the other reader read %v, want all three", got)
	}
}
