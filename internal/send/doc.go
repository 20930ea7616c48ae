// Package send turns ticks and points into bytes. It knows no ECS, lock, clock or
// socket.
//
// A [Sender] holds what all readers share:
//
//   - [Entities] names each entity by a small [Index].
//   - The [Log] is the only memory of the poses that were sent, and [Values] that
//     of the variables. Keyframes, slower rates and rewind are all read from them.
//   - [Components] is that of the game's components, of which each reader gets keys of its own.
//   - A [RateGroup] is the stream at one send rate and one lag. It encodes an entity's
//     update once for all its readers, and only while one of them watches that entity.
//   - [Events] wait for the next send, when it is known who sees what.
//
// A [Reader] is one client's share: its [SlotTable], its [ReliableQueue], and the
// [View] of what it drew. Each slot follows the reader's group or, after [Reader.Slow],
// a slower one whose ticks are later. A slot that misses an update or changes groups
// gets updates of its own until its predictor is the group's again.
//
// [Reader.Pack] fits a snapshot to a [Budget], which the caller works out. Updates go
// first, then components, the reliable queue, and keyframes, the nearest first. Events and
// keyframes that do not fit wait for a later snapshot, and a large payload goes in parts.
//
// A send goes: [Sender.Begin]; offer values and then points; [Reader.ChooseRate] for
// each reader; [Sender.Encode]; for each reader [Reader.Settle], and then either
// [Reader.Skip] or any [Reader.Slow] and [Reader.Pack]; [Sender.Finish]. Points may
// also be offered between sends, and then go out with the next.
package send
