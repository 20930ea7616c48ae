package replica

// Holder lets an exported type give its set to another package of this module, and yet
// export nothing. The type embeds it under an unexported alias.
type Holder struct{ heldSet *Set }

// Hold returns a holder of a set.
func Hold(s *Set) Holder { return Holder{s} }

func (h *Holder) replicaSet() *Set { return h.heldSet }

// Of returns the set of a value that embeds a [Holder].
func Of(holder interface{ replicaSet() *Set }) *Set { return holder.replicaSet() }
