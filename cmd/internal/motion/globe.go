package motion

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl64"
)

// The WGS 84 ellipsoid, which GPS uses. Radii are in metres.
const (
	equatorRadius = 6378137
	meanRadius    = 6371008.8
	flattening    = 1 / 298.257223563
)

var metresIn = map[string]float64{"mm": 1e-3, "cm": 1e-2, "m": 1, "km": 1e3, "ft": 0.3048}

// A flatMap shows the globe as a plane about an origin, and keeps each place's
// bearing and distance from there. It has no seam at 180° or at a pole.
type flatMap struct{ origin, east, north, up mgl64.Vec3 }

func newFlatMap(lat, lon float64) flatMap {
	origin, up := onGlobe(lat, lon)
	sin, cos := math.Sincos(mgl64.DegToRad(lon))
	east := mgl64.Vec3{-sin, cos, 0}
	return flatMap{origin, east, up.Cross(east), up}
}

// onGlobe returns a place at sea level, from the Earth's centre, and its vertical.
func onGlobe(lat, lon float64) (place, up mgl64.Vec3) {
	const eccentricitySquared = flattening * (2 - flattening)
	up = mgl64.SphericalToCartesian(1, mgl64.DegToRad(90-lat), mgl64.DegToRad(lon))
	place = up.Mul(equatorRadius / math.Sqrt(1-eccentricitySquared*up[2]*up[2]))
	place[2] *= 1 - eccentricitySquared
	return place, up
}

// metres returns how far east and north of the origin a place is.
func (f flatMap) metres(lat, lon float64) (east, north float64) {
	place, _ := onGlobe(lat, lon)
	chord := place.Sub(f.origin)
	east, north = chord.Dot(f.east), chord.Dot(f.north)
	// The way along the ground is longer than its shadow on the plane.
	stretch := 1.0
	if shadow := math.Hypot(east, north); shadow > 0 {
		stretch = meanRadius * math.Atan2(shadow, meanRadius+chord.Dot(f.up)) / shadow
	}
	// Digits below a micrometre are noise at the Earth's size. Adding zero turns -0 into 0.
	return math.Round(east*stretch*1e6)/1e6 + 0, math.Round(north*stretch*1e6)/1e6 + 0
}

// toMetres turns latitude and longitude into metres from the first sample of the
// first track, and heights into metres. It returns a note that says so.
func (c *columns) toMetres(tracks []Track) string {
	lon, lat := 0, 1
	if c[roleX].coordinate == latitude {
		lon, lat = 1, 0
	}
	origin := tracks[0].Samples[0].Position
	flat := newFlatMap(origin[lat], origin[lon])
	height := cmp.Or(metresIn[c[roleZ].unit], 1)
	for _, track := range tracks {
		for i := range track.Samples {
			p := &track.Samples[i].Position
			p[lon], p[lat] = flat.metres(p[lat], p[lon])
			p[2] *= height
		}
	}
	return fmt.Sprintf("turned latitude and longitude into metres east (%s) and north (%s) of %.9g, %.9g", axisWords[lon], axisWords[lat], origin[lat], origin[lon])
}

// dropUnfixed leaves out samples at 0°, 0°, which a receiver writes while it has
// no fix, unless the file really goes near there. It counts them.
func dropUnfixed(tracks []Track) (kept []Track, dropped int) {
	nearest := math.Inf(1)
	for _, track := range tracks {
		for _, s := range track.Samples {
			if degrees := s.Position.Vec2().Len(); degrees > 0 {
				nearest = min(nearest, degrees)
			}
		}
	}
	if nearest <= 5 || math.IsInf(nearest, 1) {
		return tracks, 0
	}
	for _, track := range tracks {
		before := len(track.Samples)
		track.Samples = slices.DeleteFunc(track.Samples, func(s Sample) bool { return s.Position.Vec2() == mgl64.Vec2{} })
		dropped += before - len(track.Samples)
		if len(track.Samples) > 0 {
			kept = append(kept, track)
		}
	}
	return kept, dropped
}
