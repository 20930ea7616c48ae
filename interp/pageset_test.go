package interp

import "testing"

func TestAPageSetGivesOutItsLowestPage(t *testing.T) {
	var s pageSet
	for _, p := range []uint32{200, 64, 63, 65, 7} {
		s.add(p)
	}
	if !s.hasAll(63, 3) || s.hasAll(63, 4) || s.hasAll(200, 100) {
		t.Error("it is wrong about which runs of pages it has")
	}
	s.remove(64)
	for _, want := range []uint32{7, 63, 65, 3, 200} {
		if want == 3 {
			s.add(3)
		}
		if got := s.takeLowest(); got != want {
			t.Fatalf("it gave page %d, want %d", got, want)
		}
	}
	if s.count != 0 {
		t.Errorf("it counts %d pages when it is empty", s.count)
	}
}
