package measure

import "fmt"

// Result is what a run measured. Distances are in the world's units. A figure with no samples is
// null in the JSON, and one that this kind of run cannot measure is left out.
type Result struct {
	OK bool `json:"ok"`
	// Worst is the moment with the largest error.
	Worst   *Moment `json:"worst"`
	Moments Moments `json:"moments"`
	Checks  []Check `json:"checks"`
	Skipped []Skip  `json:"skipped_checks"`
	// Notes say what the figures alone do not.
	Notes       []string `json:"notes,omitempty"`
	Interrupted bool     `json:"interrupted"`
	Seconds     float64  `json:"seconds"`

	Clients  int `json:"clients"`
	Entities int `json:"entities"`
	// Visible is the mean number of entities in a client's sight, and Unseen those that the observer should have drawn and never did.
	Visible        Figure `json:"visible"`
	Unseen         Figure `json:"unseen_entities,omitzero"`
	DroppedClients int    `json:"dropped_clients"`

	// Updates and BytesPerUpdate cover all clients, from their handshakes on.
	Updates        uint64 `json:"updates"`
	BytesPerUpdate Figure `json:"bytes_per_update"`
	// BytesDown and BytesUp are payload a second, for each client.
	BytesDown Figure `json:"down_bytes_per_second"`
	BytesUp   Figure `json:"up_bytes_per_second"`
	// OnDatagrams is the share of the snapshots that came while their client was using datagrams.
	OnDatagrams Figure `json:"datagrams_percent,omitzero"`

	Timing
	Accuracy
	Players []Accuracy `json:"players,omitempty"`
	Delay   Figure     `json:"delay_ms"`
	// NeededDelay is the least fixed delay that would have fed 99% of the observer's frames.
	NeededDelay Figure `json:"needed_delay_ms"`
	Depth       Figure `json:"buffer_depth"`
	Crossings   int    `json:"crossings"`
	Shifts      int    `json:"shifts"`
	Teleports   int    `json:"teleports"`
	Inputs      uint64 `json:"inputs"`
	*Prediction
	Costs

	// Ramp lists the runs that led to this one, and Ceiling is the most clients
	// that held. Echo is the same traffic on a bare echo server.
	Ramp    []RampStep `json:"ramp,omitempty"`
	Ceiling int        `json:"ceiling,omitempty"`
	Echo    *Echo      `json:"echo,omitempty"`
	Mesh    *Mesh      `json:"mesh,omitempty"`
	Share   *Share     `json:"share,omitempty"`

	// Tally is what the figures come from, and Rules what the checks do.
	Tally *Tally `json:"-"`
	Rules []Rule `json:"-"`
}

// Timing is how long things took, over all clients.
type Timing struct {
	LatencyP50 Figure `json:"latency_p50_ms"`
	LatencyP99 Figure `json:"latency_p99_ms"`
	LatencyMax Figure `json:"latency_max_ms"`
	// Ack is from an input or a command until the snapshot that answers it.
	AckP50 Figure `json:"ack_p50_ms"`
	AckP99 Figure `json:"ack_p99_ms"`
	AckMax Figure `json:"ack_max_ms"`
	// Staleness is the age of a client's newest snapshot, in each frame.
	StalenessP50  Figure `json:"staleness_p50_ms"`
	StalenessP99  Figure `json:"staleness_p99_ms"`
	StalenessMax  Figure `json:"staleness_max_ms"`
	StarvedFrames Figure `json:"starved_frames_percent"`
	TickP50       Figure `json:"tick_p50_ms,omitzero"`
	TickP99       Figure `json:"tick_p99_ms,omitzero"`
	TickMax       Figure `json:"tick_max_ms,omitzero"`
	// GeneratorLate is how far behind their schedule the clients' own frames ran.
	GeneratorLate Figure `json:"generator_late_p99_ms,omitzero"`
}

// Prediction is what a run with predicted players adds. Its counts are from the start, over all clients.
type Prediction struct {
	Commands       uint64 `json:"commands"`
	Mispredictions uint64 `json:"mispredictions"`
	Unexplained    uint64 `json:"unexplained_mispredictions"`
	// These are of the time that counts. BytesPerCommand is all that the players sent, acknowledgements too.
	CommandRate     Figure `json:"commands_per_second"`
	BytesPerCommand Figure `json:"up_bytes_per_command"`
}

// Costs is what a run in real time took of its machines.
type Costs struct {
	// MemoryStart and MemoryEnd are this process's live heap and stacks.
	MemoryStart      Figure `json:"memory_start_mb,omitzero"`
	MemoryEnd        Figure `json:"memory_end_mb,omitzero"`
	MemoryPerClient  Figure `json:"memory_per_client_kb,omitzero"`
	Cores            Figure `json:"cpu_cores,omitzero"`
	GeneratorLimited bool   `json:"generator_limited"`
	// The server's own figures come from /metrics beside the URL.
	ServerCores           Figure `json:"server_cpu_cores,omitzero"`
	ServerPerUpdate       Figure `json:"server_us_per_client_update,omitzero"`
	ServerMemoryPerClient Figure `json:"server_memory_per_client_kb,omitzero"`
}

// NewResult works out the figures of so many clients over some seconds. With no clients, the observer's stand for theirs.
func NewResult(t *Tally, clients int, seconds float64) *Result {
	picture, clientSeconds := &t.Picture, seconds*float64(max(clients, 1))
	r := &Result{
		Tally: t, Clients: clients, Seconds: seconds, DroppedClients: t.Dropped, Inputs: t.All.Inputs,
		Updates: t.All.Updates, BytesPerUpdate: Ratio(t.All.Down, t.All.Updates),
		BytesDown: Ratio(float64(t.Counted.Down), clientSeconds), BytesUp: Ratio(float64(t.Counted.Up), clientSeconds),
		Accuracy: picture.Sightings.Accuracy(), Visible: Ratio(picture.InSight, picture.Frames),
		Delay: Ratio(picture.Delay, float64(picture.Frames)), Depth: Ratio(picture.Depth, picture.Moving),
		Crossings: picture.Crossings, Teleports: picture.Teleports, Moments: Moments{},
	}
	r.LatencyP50, r.LatencyP99, r.LatencyMax = t.Latency.Spread()
	r.AckP50, r.AckP99, r.AckMax = t.Ack.Spread()
	r.StalenessP50, r.StalenessP99, r.StalenessMax = t.Staleness.Spread()
	r.TickP50, r.TickP99, r.TickMax = t.Ticks.Spread()
	r.GeneratorLate = t.Lateness.Percentile(99)
	r.NeededDelay = t.Needed.Percentile(99)
	if t.Counted.DatagramSnapshots > 0 {
		r.OnDatagrams = Ratio(t.Counted.DatagramSnapshots, t.Counted.Snapshots).Times(100)
	}
	r.StarvedFrames = Ratio(t.Counted.StarvedFrames, t.Counted.Frames).Times(100)
	for _, m := range picture.Moments {
		m.Trail = nil // the page takes it from the tally
		r.Moments = append(r.Moments, m)
	}
	if len(r.Moments) > 0 {
		r.Worst = &r.Moments[r.Moments.largest()]
	}
	if t.All.Commands > 0 {
		r.Prediction = &Prediction{
			Commands: t.All.Commands, Mispredictions: t.All.Mispredictions, Unexplained: t.All.Unexplained,
			CommandRate: Ratio(float64(t.Counted.Commands), clientSeconds), BytesPerCommand: Ratio(t.Counted.Up, t.Counted.Commands),
		}
	}
	if t.FirstDrop != "" {
		r.Note("The first client was dropped with: %s.", t.FirstDrop)
	}
	if t.FirstMisprediction != "" {
		r.Note("The first unexplained misprediction: %s.", t.FirstMisprediction)
	}
	return r
}

// Note adds a sentence to the notes.
func (r *Result) Note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}
