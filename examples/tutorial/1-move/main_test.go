package main

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"
)

func TestTheClientDrawsBetweenTheServersPositions(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	console := os.Stdout
	os.Stdout = writer
	main()
	os.Stdout = console
	writer.Close()
	printed, _ := io.ReadAll(reader) // a failure shows as no output
	if !slices.ContainsFunc(slices.Collect(strings.Lines(string(printed))), func(line string) bool { return !strings.HasSuffix(line, ".00\n") }) {
		t.Errorf("it prints only whole numbers:\n%s", printed)
	}
}
