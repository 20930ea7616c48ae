// Package broker runs a NATS server inside a command, an example or a test, so
// that they need nothing installed. The library does not link it.
package broker
