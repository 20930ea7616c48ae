// Package ecs is a thin layer over arche: a world with an ordered schedule of
// systems and fixed-step time.
//
//   - Start with [NewWorld], or [Adopt] an arche world of your own.
//   - Reach an entity's component with [Get] and [Set].
//   - Add systems with [World.AddSystem]; they run in that order.
//   - Drive it with [World.Step], [World.Advance] or [World.Run].
//   - Read the tick inside a system with [TimeOf].
//   - Find the slow system with [World.Measure] and [World.Timings].
//
// The types are arche's own, so its queries, filters and generic helpers work
// unchanged. Keep components free of pointers, slices, maps and strings: arche
// moves them without telling the garbage collector.
package ecs
