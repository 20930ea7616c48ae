package load

// maxListedPlayers is the most players whose accuracy is listed one by one.
const maxListedPlayers = 16

// Result is what a run measured. Distances are in the world's units. A figure
// that this kind of run cannot measure is zero, and left out of the JSON.
type Result struct {
	OK     bool    `json:"ok"`
	Checks []Check `json:"checks"`
	// Notes say what the figures alone do not.
	Notes       []string `json:"notes,omitempty"`
	Interrupted bool     `json:"interrupted"`
	Seconds     float64  `json:"seconds"`

	Clients  int `json:"clients"`
	Entities int `json:"entities"`
	// Visible is the mean number of entities in a client's sight.
	Visible        float64 `json:"visible"`
	DroppedClients int     `json:"dropped_clients"`

	// Updates and BytesPerUpdate cover all clients, from their handshakes on.
	Updates        uint64  `json:"updates"`
	BytesPerUpdate float64 `json:"bytes_per_update"`
	// BytesDown and BytesUp are payload a second, for each client.
	BytesDown float64 `json:"down_bytes_per_second"`
	BytesUp   float64 `json:"up_bytes_per_second"`

	LatencyP50 float64 `json:"latency_p50_ms"`
	LatencyP99 float64 `json:"latency_p99_ms"`
	LatencyMax float64 `json:"latency_max_ms"`
	TickP50    float64 `json:"tick_p50_ms,omitempty"`
	TickP99    float64 `json:"tick_p99_ms,omitempty"`
	TickMax    float64 `json:"tick_max_ms,omitempty"`

	Accuracy
	Players   []Accuracy `json:"players,omitempty"`
	Delay     float64    `json:"delay_ms"`
	Depth     float64    `json:"buffer_depth"`
	Crossings int        `json:"crossings"`
	Shifts    int        `json:"shifts"`
	Teleports int        `json:"teleports"`

	// MemoryStart and MemoryEnd are this process's live heap and stacks.
	MemoryStart     float64 `json:"memory_start_mb,omitempty"`
	MemoryEnd       float64 `json:"memory_end_mb,omitempty"`
	MemoryPerClient float64 `json:"memory_per_client_kb,omitempty"`
	Cores           float64 `json:"cpu_cores,omitempty"`
	// GeneratorLate is how late the players sent their own poses.
	GeneratorLate    float64 `json:"generator_late_p99_ms,omitempty"`
	GeneratorLimited bool    `json:"generator_limited"`
	// The server's own figures come from /metrics beside the URL.
	ServerCores           float64 `json:"server_cpu_cores,omitempty"`
	ServerPerUpdate       float64 `json:"server_us_per_client_update,omitempty"`
	ServerMemoryPerClient float64 `json:"server_memory_per_client_kb,omitempty"`

	// Ramp lists the runs that led to this one, and Ceiling is the most clients
	// that held. Echo is the same traffic on a bare echo server.
	Ramp    []RampStep  `json:"ramp,omitempty"`
	Ceiling int         `json:"ceiling,omitempty"`
	Echo    *EchoResult `json:"echo,omitempty"`

	Mesh *MeshResult `json:"mesh,omitempty"`
	*PredictionResult

	Plots     []*Plot  `json:"-"`
	Moments   []Moment `json:"-"`
	Latencies []Bin    `json:"-"`
}

// Accuracy compares what the observer drew with the true paths at the same
// render tick. A sample is one entity in one frame.
type Accuracy struct {
	Samples  int     `json:"samples"`
	ErrorRMS float64 `json:"error_rms"`
	ErrorMax float64 `json:"error_max"`
	// The steady figures leave out samples that were starved, being corrected
	// or skipped by the server, so they show the product's error and not the link's.
	SteadyErrorMax float64 `json:"steady_error_max"`
	SteadyAngleMax float64 `json:"steady_angle_max"`
	StarvedPercent float64 `json:"starved_percent"`
	GlitchPercent  float64 `json:"glitch_percent"`
}
