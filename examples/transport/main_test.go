package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/driftless/driftless/internal/racetest"
)

func TestThePlayerMovesEvenlyBetweenUpdates(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	file, err := os.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = file
	racetest.Bubble(t, func(*testing.T) { main() })

	const want = `x = 0.0, held
x = 0.0, held
x = 0.0, held
x = 1.0, interpolated
x = 5.0, interpolated
x = 9.0, interpolated
x = 13.0, interpolated
x = 17.0, interpolated
`
	if got, _ := os.ReadFile(path); string(got) != want {
		t.Errorf("got\n%s", got)
	}
}
