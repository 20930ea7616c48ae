package send

import "math"

// cameRound reports whether a point's angular velocity says that the entity has made
// whole turns since the point before. Its pose is then unchanged, but it is not at rest.
func (l *Log) cameRound(before, point *Entry) bool {
	const slack = 0.01 // turns
	turns := point.Spin() * float64(point.At().Since(before.At())/l.clock.Second) / (2 * math.Pi)
	return turns > 0.5 && math.Abs(turns-math.Round(turns)) < slack
}
