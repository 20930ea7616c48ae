package send

import (
	"maps"
	"slices"
)

// A client that moves between workers brings the private components that its former sender gave it. The next
// sender withdraws one only if it knows that the client has it: a withdrawal to any other client would show that
// the entity has the component. So the former sender lists them.

// mostSecrets keeps the list small enough for the record of a handover.
const mostSecrets = 2048

// Secrets has, by the name of a private component, the entities for which a client has it. It is stored as JSON.
type Secrets map[string][]uint64

// Secrets returns the private components that the client may have. If there are too many, the owner-only ones go first.
func (r *Reader) Secrets() Secrets {
	secrets, count := Secrets{}, 0
	for _, audience := range [...]Audience{Owner, Chosen} {
		for kind := range r.components.types {
			if l := r.sender.Components.logs[kind]; l.audience == audience {
				ids := r.secretsOf(kind)
				ids = ids[:min(len(ids), mostSecrets-count)]
				if len(ids) > 0 {
					secrets[l.Name] = ids
					count += len(ids)
				}
			}
		}
	}
	return secrets
}

// secretsOf returns the entities for which the client may have a private type, from this sender or an earlier one.
func (r *Reader) secretsOf(kind int) (ids []uint64) {
	f := &r.components
	for n, h := range f.types[kind].holdings {
		if h.shown {
			ids = append(ids, r.sender.Entities.ID(r.Slots.entities[n]))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(f.brought)) {
		if slices.Contains(f.brought[id], kind) {
			ids = append(ids, id)
		}
	}
	return ids
}

// AssumeSecrets takes another sender's [Reader.Secrets]. Each is brought up to date or withdrawn, once its entity
// has been sent. It must not be called during a send.
func (r *Reader) AssumeSecrets(secrets Secrets) {
	f := &r.components
	f.assumed, f.brought = secrets, map[uint64][]int{}
	for kind := range f.types {
		if l := r.sender.Components.logs[kind]; l.private() {
			for _, id := range secrets[l.Name] {
				f.brought[id] = append(f.brought[id], kind)
			}
		}
	}
	for n, i := range r.Slots.entities {
		if i != None && r.Slots.current(int32(n)) {
			r.recallSecrets(int32(n))
		}
	}
}

// recallSecrets is for a slot whose entity the client has from this sender.
func (r *Reader) recallSecrets(n int32) {
	f, id := &r.components, r.sender.Entities.ID(r.Slots.entities[n])
	for _, kind := range f.brought[id] {
		f.types[kind].ensure(n).shown = true
		f.markDue(kind, n)
	}
	delete(f.brought, id)
}

// resumeSecrets starts again with what the client brought, since it may have read none of the withdrawals.
func (r *Reader) resumeSecrets() {
	if len(r.components.assumed) > 0 {
		r.AssumeSecrets(r.components.assumed)
	}
}

// forgetSecrets drops what the client brought, once it has settled and has read past its move.
func (r *Reader) forgetSecrets() {
	if !r.Numbered && !r.ends.settling && !r.away {
		r.components.assumed, r.components.brought = nil, nil
	}
}
