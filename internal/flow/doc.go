// Package flow decides whether a client's link can take another snapshot, and
// knows which snapshots the client has read. It has no lock, clock or socket.
//
// Kernel buffers hide seconds of backlog from a sender, but a client answers a
// ping only once it has read all that came before. So for each snapshot a server
//
//  1. asks [Control.MaySend], which says no while an answer is overdue;
//  2. asks [Control.Ping] whether to send a ping after the snapshot;
//  3. later passes the answer to [Control.Answer], which moves [Control.Read] on.
package flow
