// Package replay runs a recording or a typed scenario through the receiving
// code, as fast as it can, and prints the frames.
package replay
