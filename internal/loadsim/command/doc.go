// Package command is the command line that netsync/load and headless share: the flags of a run, its
// output, and the merging of shares.
package command
