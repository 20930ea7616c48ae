// Package wire holds the messages that pass between processes and into
// recordings, and their encodings.
package wire
