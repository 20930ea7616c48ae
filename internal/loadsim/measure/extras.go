package measure

// These are the parts of a result that only some runs have.

// RampStep is one run of a ramp.
type RampStep struct {
	Clients    int    `json:"clients"`
	OK         bool   `json:"ok"`
	LatencyP99 Figure `json:"latency_p99_ms"`
	// Limit says what gave way, in a run that did not hold.
	Limit string `json:"limit,omitempty"`
}

// Echo is how a bare gorilla/websocket server does with a run's traffic.
// It answers each client's message at once with one the size of a snapshot,
// and neither end encodes or decodes anything, so it shows what sockets cost.
type Echo struct {
	OK             bool       `json:"ok"`
	Clients        int        `json:"clients"`
	BytesUp        int        `json:"up_bytes"`
	BytesDown      int        `json:"down_bytes"`
	LatencyP50     Figure     `json:"latency_p50_ms"`
	LatencyP99     Figure     `json:"latency_p99_ms"`
	LatencyMax     Figure     `json:"latency_max_ms"`
	DroppedClients int        `json:"dropped_clients"`
	Cores          Figure     `json:"cpu_cores,omitzero"`
	Ramp           []RampStep `json:"ramp,omitempty"`
	Ceiling        int        `json:"ceiling,omitempty"`
}

// Mesh is what a run across workers adds.
type Mesh struct {
	Columns int `json:"columns"`
	Rows    int `json:"rows"`
	// Handovers counts the entities that changed worker, from the start. Lost and
	// OwnedTwice are found by asking every worker at the end.
	Handovers  uint64 `json:"handovers"`
	Lost       int    `json:"lost_entities"`
	OwnedTwice int    `json:"owned_twice"`
	// Moves counts the clients that followed their players to another worker, and MovesAboard those that were aboard a ship.
	Moves       int `json:"moves"`
	MovesAboard int `json:"moves_aboard"`
	// Gaps and Malformed are summed over the workers.
	Gaps      uint64 `json:"gaps"`
	Malformed uint64 `json:"malformed"`
	// Inner is the traffic of the worker nearest to the middle.
	Inner WorkerTraffic `json:"inner_worker"`
}

// WorkerTraffic is one worker's frames and beats, a second, while the run counted.
type WorkerTraffic struct {
	Region      int     `json:"region"`
	Entities    int     `json:"entities"`
	Ghosts      int     `json:"ghosts"`
	UpdatesIn   float64 `json:"updates_in_per_second"`
	BytesIn     float64 `json:"bytes_in_per_second"`
	BytesOut    float64 `json:"bytes_out_per_second"`
	MessagesIn  float64 `json:"messages_in_per_second"`
	MessagesOut float64 `json:"messages_out_per_second"`
}
