package driver

// Hatch holds settings of a type T that only this module may set.
type Hatch[T any] struct{ inside T } //nolint:unused // Open reads it through Hatched

// Hatched is any type that embeds a [Hatch].
type Hatched[T any] interface{ openHatch() *T }

func (h *Hatch[T]) openHatch() *T { return &h.inside } //nolint:unused // Open calls it through Hatched

// Open returns what is behind an owner's hatch.
func Open[T any](owner Hatched[T]) *T { return owner.openHatch() }
