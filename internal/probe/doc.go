// Package probe is a client with no world. It speaks the whole binary protocol
// and decodes every update, at little enough cost to run thousands for a load.
package probe
