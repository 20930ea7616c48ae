// Command headless runs driftless without a game: a load simulation with a
// verdict, a relay, bots, and readers for recordings and motion files.
package main
