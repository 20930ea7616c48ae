package web_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// The JavaScript tests run from here, so that "go test ./..." runs them where it
// can. Their names all begin with TestNode.

// skip fails instead if DRIFTLESS_WEB_TESTS is "required", as it is in .ci/web.
func skip(t *testing.T, why string) {
	t.Helper()
	if os.Getenv("DRIFTLESS_WEB_TESTS") == "required" {
		t.Fatal(why)
	}
	t.Skip("skipping the JavaScript tests: " + why)
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

func needNode(t *testing.T) {
	t.Helper()
	if testing.Short() {
		skip(t, "-short is set")
	}
	if !installed("node") {
		skip(t, "Node is not on the PATH")
	}
	if _, err := os.Stat("node_modules"); err != nil {
		skip(t, `they need "npm ci" in netsync/web`)
	}
}

func node(ctx context.Context, t *testing.T, args ...string) {
	t.Helper()
	output, err := exec.CommandContext(ctx, "node", args...).CombinedOutput()
	t.Logf("%s", output)
	if err != nil {
		t.Errorf("node %s: %v", args[0], err)
	}
}

func nodeTests(t *testing.T, pattern string) {
	t.Helper()
	files, err := filepath.Glob(pattern)
	if err != nil || len(files) == 0 {
		t.Fatalf("no tests match %s: %v", pattern, err)
	}
	node(t.Context(), t, append([]string{"--no-warnings", "--test", "--test-reporter=spec"}, files...)...)
}

func TestNodeClient(t *testing.T) {
	needNode(t)
	nodeTests(t, "test/*.test.js")
}

func TestNodeViewerInChromium(t *testing.T) {
	needNode(t)
	if !slices.ContainsFunc([]string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"}, installed) {
		skip(t, "Chromium is not on the PATH, or named in CHROMIUM")
	}
	nodeTests(t, "test/*.browser.js")
}
