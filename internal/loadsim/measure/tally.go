package measure

import (
	"cmp"
	"time"
)

// Tally is what some clients have measured. Only one goroutine may use it.
type Tally struct {
	// All is from the clients' handshakes on, and covers an observer that is none of the load.
	// Counted is of the load alone, in the time that counts.
	All     Counts `json:"all"`
	Counted Counts `json:"counted"`
	// Dropped counts connections that were lost or refused.
	Dropped            int    `json:"dropped"`
	FirstDrop          string `json:"first_drop,omitempty"`
	FirstMisprediction string `json:"first_misprediction,omitempty"`

	Latency   Meter `json:"latency"`
	Ack       Meter `json:"ack"`
	Staleness Meter `json:"staleness"`
	// Needed is the least delay that would have fed each of the observer's frames, counted from the quickest snapshot.
	Needed Meter `json:"needed"`
	// Lateness is how far behind their schedule the clients' frames ran, and Ticks is each step of the server.
	Lateness Meter `json:"lateness"`
	Ticks    Meter `json:"ticks"`
	// Heap is in megabytes.
	Heap    Peaks   `json:"heap"`
	Picture Picture `json:"picture"`
}

// Counts is what clients have received and done. Down and Up are bytes of payload.
type Counts struct {
	Down      uint64 `json:"down"`
	Up        uint64 `json:"up"`
	Snapshots uint64 `json:"snapshots"`
	Updates   uint64 `json:"updates"`
	// DatagramSnapshots came while their client was using datagrams.
	DatagramSnapshots uint64 `json:"datagram_snapshots"`

	Inputs         uint64 `json:"inputs"`
	Commands       uint64 `json:"commands"`
	Mispredictions uint64 `json:"mispredictions"`
	Unexplained    uint64 `json:"unexplained"`

	// A frame is starved if it is drawn past the client's newest snapshot, or before it has had any.
	Frames        uint64 `json:"frames"`
	StarvedFrames uint64 `json:"starved_frames"`
}

// Add adds more to the counts.
func (c *Counts) Add(more *Counts) {
	c.Down += more.Down
	c.Up += more.Up
	c.Snapshots += more.Snapshots
	c.Updates += more.Updates
	c.DatagramSnapshots += more.DatagramSnapshots
	c.Inputs += more.Inputs
	c.Commands += more.Commands
	c.Mispredictions += more.Mispredictions
	c.Unexplained += more.Unexplained
	c.Frames += more.Frames
	c.StarvedFrames += more.StarvedFrames
}

// Drop counts a client that lost its connection, or got none.
func (t *Tally) Drop(reason error) {
	t.Dropped++
	t.FirstDrop = cmp.Or(t.FirstDrop, reason.Error())
}

// Merge adds a tally whose time began somewhat later than this one's.
func (t *Tally) Merge(other *Tally, later time.Duration) {
	t.All.Add(&other.All)
	t.Counted.Add(&other.Counted)
	t.Dropped += other.Dropped
	t.FirstDrop, t.FirstMisprediction = cmp.Or(t.FirstDrop, other.FirstDrop), cmp.Or(t.FirstMisprediction, other.FirstMisprediction)
	t.Latency.merge(&other.Latency, later)
	t.Ack.merge(&other.Ack, later)
	t.Staleness.merge(&other.Staleness, later)
	t.Needed.merge(&other.Needed, later)
	t.Lateness.merge(&other.Lateness, later)
	t.Ticks.merge(&other.Ticks, later)
	t.Heap.merge(&other.Heap, later)
	t.Picture.merge(&other.Picture, later)
}
