// Package authority says who moves an entity, as state machines with named states.
// [Server] is the server's record of one entity, and [Client] is what a client has
// been granted. They know no world, socket or clock.
package authority
