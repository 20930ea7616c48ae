// Package access is the one place that casts arche's storage and notices that a
// world has been reset.
//
//   - [Walker] hands out whole columns, which arche's queries only offer an
//     entity at a time.
//   - [World] reaches the components of one entity.
//   - [Roster] and [SystemOf] find the systems that serve a world.
package access
