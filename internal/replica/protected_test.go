package replica

import "testing"

func TestWhichNamesAreMisspellings(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"helth", "health"}: true, {"heatlh", "health"}: true, {"HP", "hp"}: true, {"max_health", "maxHealth"}: true, {"amo", "ammo"}: true,
		{"hp", "mp"}: false, {"health", "heading"}: false, {"score", "speed"}: false, {"health", "healthiest"}: false,
	} {
		if misspells(pair[0], pair[1]) != want || misspells(pair[1], pair[0]) != want {
			t.Errorf("%q: want %v", pair, want)
		}
	}
}
