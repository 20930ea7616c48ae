package mesh

// Stats describes a worker. Its counts run from the join.
type Stats struct {
	// Connected says whether the worker is connected to NATS.
	Connected bool
	// Entities are simulated here, and Ghosts elsewhere. Cells are subscribed to,
	// and Workers are the others that are being heard.
	Entities, Ghosts, Cells, Workers int
	// Departing counts the handovers that no receiver has answered yet.
	Departing int
	// Granted and Revoked count the entities that came and went.
	Granted, Revoked uint64
	// Saves counts those that have been stored.
	Saves uint64

	// These count frames, beats and requests for keyframes, and their payloads.
	MessagesSent, MessagesReceived, BytesSent, BytesReceived uint64
	// Updates counts the waypoints that ghosts have had.
	Updates uint64
	// Gaps counts the times that a cell had to wait for a keyframe, and Unsent the
	// messages that NATS could not take.
	Gaps, Unsent uint64
	// Stale counts what came from an entity's earlier owner or a replaced worker, and Malformed the
	// messages and records that made no sense. Both are dropped.
	Stale, Malformed uint64
}

// Stats returns the worker's statistics. Its server has its own.
func (w *Worker) Stats() Stats {
	w.noticeReset()
	s := w.stats
	s.Connected = w.nats.connected.Load()
	s.Unsent = w.nats.unsent.Load()
	s.Entities = len(w.byEntity)
	s.Ghosts = len(w.present)
	s.Cells = len(w.cells)
	s.Departing = int(w.handovers.departing.Load())
	s.Malformed += w.handovers.malformed.Load()
	for _, p := range w.peers {
		if p.alive {
			s.Workers++
		}
	}
	return s
}
