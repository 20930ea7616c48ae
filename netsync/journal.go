package netsync

import (
	"slices"

	"github.com/driftless/driftless/internal/wire"
)

// journal holds what a client must not lose until it has surely read it. Poses
// are not here: a later keyframe says all that they did.
type journal struct {
	entries []entry
	sent    int // how many of them
	bytes   int
}

type entry struct {
	// message is shared between clients. Without one, id despawns at tick.
	message *wire.Message
	id      uint64
	tick    float64
	// If serial is not zero, the message is about that stay in the slot.
	slot   int32
	serial uint32
	sentIn float64
}

// size leaves out despawns, as there are no more of those than were keyframes.
func (e *entry) size() int {
	const overhead = 64
	if e.message == nil {
		return 0
	}
	return overhead + len(e.message.Name) + len(e.message.Data)
}

func (j *journal) add(e entry) {
	j.entries = append(j.entries, e)
	j.bytes += e.size()
}

// trim drops what went in the snapshots up to a tick.
func (j *journal) trim(read float64) {
	n := 0
	for ; n < j.sent && j.entries[n].sentIn <= read; n++ {
		j.bytes -= j.entries[n].size()
	}
	if n == 0 {
		return
	}
	if j.entries, j.sent = slices.Delete(j.entries, 0, n), j.sent-n; cap(j.entries) > 64 && cap(j.entries) > 8*len(j.entries) {
		j.entries = append([]entry(nil), j.entries...)
	}
}

// rewind makes all after a tick due again.
func (j *journal) rewind(read float64) {
	j.trim(read)
	j.sent = 0
}
