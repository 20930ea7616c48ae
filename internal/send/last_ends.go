package send

import (
	"maps"

	"github.com/driftless/driftless/internal/timeline"
)

// The wire has no spawn, so a client gives whatever is stamped before an id's despawn to the life that has
// ended. A reader therefore remembers despawns, to keep the next life of each id clear of them. It has three tables:
//
//   - Reader.lateEnds bounds points. It has only the despawns that the log does not account for, since the client had
//     that entity at other ticks than the log's. They are kept for as long as a keyframe reaches back.
//   - componentFeed.ends bounds keys. It has every despawn, for endSeconds.
//   - sharedEnds.others bounds both. It has the despawns from the client's former sender, for endSeconds.

// endSeconds is further than any key or keyframe reaches back.
const endSeconds = 10

// lastEnds has the latest despawn of each of some ids. The zero value has none.
type lastEnds struct {
	byID map[uint64]lastEnd
	// most is the largest that byID has been.
	most int
}

type lastEnd struct {
	at timeline.Tick
	// lag is how much later that is than for other clients. The id's next life starts as late.
	lag timeline.Ticks
}

func (l *lastEnds) note(id uint64, end lastEnd) {
	if l.byID == nil {
		l.byID = map[uint64]lastEnd{}
	}
	l.byID[id] = end
	l.most = max(l.most, len(l.byID))
}

// of returns an id's last end, which is never if there is none.
func (l *lastEnds) of(id uint64) lastEnd {
	if end, ok := l.byID[id]; ok {
		return end
	}
	return lastEnd{at: timeline.Never}
}

func (l *lastEnds) forget(before timeline.Tick) {
	if len(l.byID) == 0 {
		return
	}
	maps.DeleteFunc(l.byID, func(_ uint64, end lastEnd) bool { return end.at < before })
	if l.most > 256+8*len(l.byID) {
		// A map never shrinks, so one crowd that left would make every later sweep slow.
		l.byID, l.most = maps.Collect(maps.All(l.byID)), len(l.byID)
	}
}

// FreeFrom returns the tick before which the client takes an entity's id for an earlier life.
func (r *Reader) FreeFrom(i Index) timeline.Tick { return r.lateEnds.of(r.sender.Entities.ID(i)).at }
