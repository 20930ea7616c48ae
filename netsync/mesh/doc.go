// Package mesh splits a world between workers, on NATS. Each worker simulates
// one region of a [Grid] and holds ghosts of its neighbours' nearby entities. An
// entity that crosses a border is handed over with its state and its passengers.
//
//   - Start: [Join], add the game and then the [Worker] to the world's schedule,
//     and call [Worker.Run].
//   - Share an entity or an event: [Worker.Replicate], [Worker.Emit].
//   - Hand over: [Config.Save] gives an entity's state, and [Worker.Events]
//     lists what came and went.
//   - Serve clients, who see the ghosts too: [Worker.Server].
//   - Let clients follow their players: [Config.Address].
//   - Notice a dead worker: [LostError]. Bring its region back: [Config.SaveEvery].
//
// All workers count the same ticks, which they take from the NATS server's
// clock. The server needs JetStream.
package mesh
