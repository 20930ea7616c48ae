package driver

// Controls are what a receiver needs of its interpolation system, whose events
// are of the type E.
type Controls[E any] struct {
	// Update draws a frame. The system sets it.
	Update func()
	// TakeScheduled removes the events that wait for their ticks, and returns them
	// in order. The system sets it.
	TakeScheduled func() []E
	// DropHandles takes the entities out of a frame's events after a reset of the
	// world, and returns those that still mean something. The system sets it.
	DropHandles func([]E) []E
	// BeforeForgetting is called when the system finds that its world has been
	// reset, while it still holds the old entities' waypoints and events. The world
	// may be locked. A receiver sets it, which also says that the system has one.
	BeforeForgetting func()
	// ExplainComponents lists what is buffered of an entity's components. A receiver sets it.
	ExplainComponents func(index, generation uint32, list func(name string, tick float64, text string))
}

// Port holds a system's controls.
type Port[E any] struct{ controls Controls[E] } //nolint:unused // ControlsOf reads it through System

// System is any type that embeds a [Port].
type System[E any] interface{ driverControls() *Controls[E] }

func (p *Port[E]) driverControls() *Controls[E] { return &p.controls } //nolint:unused // ControlsOf calls it through System

// ControlsOf returns a system's controls.
func ControlsOf[E any](system System[E]) *Controls[E] { return system.driverControls() }
