// Command bench measures driftless against a textbook implementation on this
// machine.
package main

import "github.com/driftless/driftless/cmd/bench/benchmark"

func main() { benchmark.Main(nil) }
