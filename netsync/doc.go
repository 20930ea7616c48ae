// Package netsync sends a world's entities to clients over websockets, where
// they move smoothly.
//
// On the server:
//
//   - [NewServer] makes a [Server], which is a system and an HTTP handler.
//   - [Server.Replicate] marks an entity, and [Server.Teleport] a jump.
//   - [SendComponent] replicates a component of the game's, to those who may see it.
//   - [Server.Poll] gives joins, leaves, inputs and events. [Server.Emit] sends events,
//     and [Peer.Reply] one that does not wait for the render tick.
//   - [Server.SetOwner] lets a client move an entity.
//   - [Simulate] and [Server.SetController] have the server move one by a client's commands, with a [Step] function.
//   - [ServerConfig.Radius], [ServerConfig.Visible] and [Peer.SetFocus] decide who sees what.
//   - [Peer.Rewind] shows the world as a client drew it, and [RewoundComponent] its components.
//   - [Limits], [ServerConfig.Authenticate] and [ServerConfig.Origins] keep it safe.
//   - [Server.Drain] and [Server.Shutdown] end it, and [Server.Stats] shows how it is doing.
//
// On the client:
//
//   - [NewClient] makes a [Client], which is a system, and [Client.Dial] connects it.
//   - [Client.Events] lists each frame's spawns, despawns, events and shifts.
//   - [ReceiveComponent] puts a component on its entities, and [NewestComponent] reads ahead.
//   - [Client.Player] and [Client.Owned] are the entities that it moves itself.
//   - [Predict] and [SetInput] run the server's step function at once, for those that it controls.
//   - [Client.Input] and [Client.Emit] reach the server's game.
//   - [Playback] chooses the delay, the curve and the rate.
//
// With no sockets, as in a test or over another transport, [Client.Connect] and
// [Server.Accept] each give one end of a connection as a [Line].
package netsync
