package motion

import "testing"

func TestEachAngleIsReadInItsOwnColumnsUnit(t *testing.T) {
	const inRadians = "t,x,y,yaw,pitch,roll\n0,1,2,1.5707963268,0.5,0.5235987756\n"
	want, err := read(inRadians, Options{})
	if err != nil {
		t.Fatal(err)
	}
	for text, o := range map[string]Options{
		"t,x,y,yaw [deg],pitch [rad],roll\n0,1,2,90,0.5,30\n":                     {},
		"t,x,y,yaw [rad],pitch,roll [deg]\n0,1,2,1.5707963268,0.5,30\n":           {},
		"t,x,y,yaw [deg],pitch [deg],roll\n0,1,2,1.5707963268,0.5,0.5235987756\n": {AngleUnit: "rad"},
	} {
		if m, err := read(text, o); err != nil {
			t.Errorf("%q: %v", text, err)
		} else if describe(m) != describe(want) {
			t.Errorf("%q:\n got %s\nwant %s", text, describe(m), describe(want))
		}
	}
}
