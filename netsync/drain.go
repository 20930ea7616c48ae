package netsync

// Drain makes the server refuse new players with 503, for good. Those that it has play
// on, and can still resume. It returns at once, and any goroutine may call it, as often
// as it likes.
//
// Keep stepping the world. The channel is closed when the last player has left and the
// game has had its chance to poll that, or at [Server.Shutdown].
func (s *Server) Drain() (empty <-chan struct{}) { return s.listener.admission.Drain() }
