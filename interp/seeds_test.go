package interp_test

import "flag"

var moreSeeds = flag.Int("seeds", 1, "multiply the number of seeds that the property tests try")

func seeds(n int) int { return n * *moreSeeds }
