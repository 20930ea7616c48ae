package motion

import (
	"math"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"
)

// lastPosition reads a file and checks where its first track ends.
func lastPosition(t *testing.T, text string, o Options, want mgl64.Vec3, tolerance float64) *Motion {
	t.Helper()
	m, err := read(text, o)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	if got := m.Tracks[0].At(m.Seconds).Position; !(got.Sub(want).Len() <= tolerance) {
		t.Errorf("%q ends at %v, want %v", text, got, want)
	}
	return m
}

func TestLatitudeAndLongitudeBecomeMetres(t *testing.T) {
	// At 45° a degree of WGS 84 is 78,847 m to the east and 111,132 m to the north.
	want := mgl64.Vec3{78.847, 111.132, 0}
	const rows = "0,45,-120.5\n1,45.001,-120.499\n"
	for text, flag := range map[string]string{
		"t,lat,lon\n" + rows:                                 "",
		"Time,Latitude (°),GPS_Longitude\n" + rows:           "",
		"t,gpslat,lng\n" + rows:                              "",
		"t,LAT,LONG\n" + rows:                                "x=long,y=lat",
		"t,lat,long\n" + rows:                                "time=1,x=3,y=2",
		"t,Breite,Länge\n" + rows:                            "lat=Breite,lon=Länge",
		rows:                                                 "time=1,lat=2,lon=3",
		"t;lat;lon\n0;45,0;-120,5\n1;45,001;-120,499\n":      "",
		"t,lat,lon\n0,45,239.5\n1,45.001,239.501\n":          "",
		"t,lat,lon\n0,45.0 N,120.5 W\n1,N45.001,120.499°W\n": "",
		"t,lat,lon\n0,45°0'0\"N,120°30'W\n1,45° 0′ 3.6″,-120°29.94'\n":                 "",
		"t,lat [rad],lon [rad]\n0,0.7853981634,0\n1,0.7854156167,0.0000174533\n":       "",
		"t,lat,lon\n0,45,179.9995\n1,45.001,-179.9995\n":                               "",
		"t,lat,lon\n-1,0,0\n" + rows + "2,0,0\n":                                       "",
		"t,lat,lon,lat_err,gravity_z\n0,45,-120.5,3,9.8\n1,45.001,-120.499,3,9.8\n":    "",
		"t,x,y,lat,lon\n0,1,2,45,-120.5\n1,1,2,45.001,-120.499\n":                      "lat=lat,lon=lon",
		"id,t,lat,lon\n2,0,46,-121\n1,1,45.001,-120.499\n1,0,45,-120.5\n3,0,0.0,0.0\n": "",
	} {
		o := Options{}
		if flag != "" {
			o = choosing(flag)
		}
		if m := lastPosition(t, text, o, want, 0.002); !hasNote(m, "metres east (x) and north (y) of 45, ") {
			t.Errorf("%q has the notes %q", text, m.Notes)
		}
	}
	lastPosition(t, "t,lat,lon\n"+rows, choosing("x=2,y=3"), mgl64.Vec3{want[1], want[0], 0}, 0.002)
	lastPosition(t, "t,lat,lon,Altitude (ft)\n0,45,7,0\n1,45,7,1000\n", Options{}, mgl64.Vec3{0, 0, 304.8}, 1e-9)
	// A path may really start at 0°, 0°, and a quarter of the equator is 10,019 km.
	lastPosition(t, "t,lat,lon\n0,0,0\n1,0,1\n2,0,90\n", Options{}, mgl64.Vec3{10_018_754, 0, 0}, 10_000)
	lastPosition(t, "t,lat,lon\n0,89.999,0\n1,89.999,180\n", Options{}, mgl64.Vec3{0, 223.388, 0}, 0.002)
}

func TestLengthsAreNotTakenForDegrees(t *testing.T) {
	expect(t, "t,lat,lon,x,y,height\n0,45,7,1,2,9\n", Options{}, "0 1 2 0")
	expect(t, "t,long (m),lat (m)\n0,1,2\n", choosing("x=2,y=3"), "0 1 2 0")
	expect(t, "t,s,lat\n0,1,2\n", choosing("x=s,y=lat"), "0 1 2 0")
}

func TestAHeadingOnTheGlobeIsACompassBearing(t *testing.T) {
	m := lastPosition(t, "t,lat,lon,heading (deg),pitch\n0,45,7,0,0\n1,45,7,90,30\n", Options{}, mgl64.Vec3{}, 0)
	for i, want := range []mgl64.Vec3{{0, 1, 0}, {math.Sqrt(3) / 2, 0, 0.5}} {
		if got := m.Tracks[0].Samples[i].Rotation.Rotate(mgl64.Vec3{1, 0, 0}); got.Sub(want).Len() > 1e-9 {
			t.Errorf("sample %d faces %v, want %v", i, got, want)
		}
	}
}

func TestWhatIsNoPlaceOnTheGlobeIsRefused(t *testing.T) {
	for row, want := range map[string]string{
		"-122.3,47.4":     `column "lat": "-122.3" is no latitude, which runs from -90 to 90 degrees: check for swapped`,
		"47.4,1223050000": "is no longitude",
		"122.3 W,47.4 N":  `column "lon": "47.4 N" should be marked E or W`,
		"47°75',8":        "is not an angle",
		"-47.4 S,8":       "is not an angle",
		",8":              `column "lat" is empty`,
	} {
		if _, err := read("t,lat,lon\n0,1,1\n1,"+row+"\n", Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", row, err, want)
		}
	}
}
