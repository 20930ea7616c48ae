// Package send turns ticks and points into bytes. It knows no ECS, lock, clock or
// socket.
//
// A [Sender] holds what all readers share:
//
//   - [Entities] names each entity by a small [Index].
//   - The [Log] is the only memory of the poses that were sent, and [Values] that
//     of the variables. Keyframes, slower rates and rewind are all read from them.
//   - A [RateGroup] is the stream at one send rate. It encodes an entity's update
//     once for all its readers, and only while one of them watches that entity.
//   - [Events] wait for the next send, when it is known who sees what.
//
// A [Reader] is one client's share: its [SlotTable], its [ReliableQueue], and the
// [View] of what it drew.
//
// A send goes: [Sender.Begin]; offer values and then points; [Reader.ChooseRate] for
// each reader; [Sender.Encode]; for each reader [Reader.Settle] and then
// [Reader.Pack] or [Reader.Skip]; [Sender.Finish]. Points may also be offered
// between sends, and then go out with the next.
package send
