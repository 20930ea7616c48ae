// Package measure holds what a load simulation finds.
//
// A [Tally] has the raw counts. Each goroutine of a run fills one of its own, and so does each process
// of a shared load. Tallies merge, a [Result] is worked out from one, and [Rule]s give it its verdict.
// A [Figure] that had no samples says so, and passes no check.
package measure
