package measure

import (
	"encoding/json"
	"time"
)

// Figure is a number that may not have been measured. The zero value was not, and is null in JSON.
type Figure struct {
	Value    float64
	Measured bool
}

// Of returns a figure that was measured.
func Of(value float64) Figure { return Figure{value, true} }

// Ratio divides. With nothing to divide by, nothing was measured.
func Ratio[T ~int | ~uint64 | ~float64](sum, count T) Figure {
	if count == 0 {
		return Figure{}
	}
	return Of(float64(sum) / float64(count))
}

// Milliseconds returns a duration in the unit of every time in a result.
func Milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// Times returns the figure in another unit.
func (f Figure) Times(factor float64) Figure { return Figure{f.Value * factor, f.Measured} }

// Max returns the greater of two figures, or the one that was measured.
func (f Figure) Max(other Figure) Figure {
	if !f.Measured || other.Measured && other.Value > f.Value {
		return other
	}
	return f
}

// MarshalJSON writes a number or null.
func (f Figure) MarshalJSON() ([]byte, error) {
	if !f.Measured {
		return []byte("null"), nil
	}
	return json.Marshal(f.Value)
}

// UnmarshalJSON reads a number or null.
func (f *Figure) UnmarshalJSON(text []byte) error {
	*f = Figure{Measured: string(text) != "null"}
	return json.Unmarshal(text, &f.Value)
}
