// Package flow decides how much one client's link can carry. It has no lock, clock or
// socket.
//
// Kernel buffers hide seconds of backlog from a sender, but a ping is answered only once
// all that came before it has arrived. All that is known of a link comes from how late
// those answers are. For each snapshot a server
//
//  1. asks [Control.Plan] for a [Budget], which is none while an answer is overdue;
//  2. tells [Control.Sent] what it made of that, and learns whether to send a ping;
//  3. later passes each answer to [Control.Answer].
//
// Two kinds of bytes are budgeted apart. Updates of poses are worth nothing late, so they
// go freely until the link is found to be too narrow, and [Demand] then lowers rates
// to fit. Bulk, which is keyframes and events, can wait. It gets a window that shrinks
// as soon as a queue forms, and so takes only what the updates leave.
package flow
