package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/driftless/driftless/internal/loadsim/measure"
)

// background starts a command, and returns the lines that it prints and a
// function that interrupts it and gives its exit status.
func background(t *testing.T, args ...string) (lines *bufio.Scanner, stop func() int) {
	ctx, cancel := context.WithCancel(t.Context())
	reader, writer := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- execute(ctx, args, nil, writer, writer)
		writer.Close()
	}()
	return bufio.NewScanner(reader), func() int {
		cancel()
		_, _ = io.Copy(io.Discard, reader)
		return <-status
	}
}

// serving starts a relay for the length of a test, and returns its URL.
func serving(t *testing.T, flags ...string) string {
	lines, stop := background(t, append([]string{"serve", "--listen=127.0.0.1:0", "--quiet"}, flags...)...)
	t.Cleanup(func() {
		if status := stop(); status != 0 {
			t.Errorf("serve ended with status %d", status)
		}
	})
	lines.Scan()
	url, ok := strings.CutPrefix(lines.Text(), "listening on ")
	if !ok {
		t.Fatalf("serve printed %q", lines.Text())
	}
	go func() {
		for lines.Scan() { // so that logging never waits
		}
	}()
	return strings.Fields(url)[0]
}

func TestBotsLogEachRemotePlayerOnce(t *testing.T) {
	t.Parallel()
	lines, stop := background(t, "bot", "--count=3", "--duration=1m", "--url", serving(t))
	logged := map[string]int{}
	for len(logged) < 3 && lines.Scan() {
		if _, rest, ok := strings.Cut(lines.Text(), `moves smoothly" `); ok {
			logged[strings.Fields(rest)[0]]++
		}
	}
	if status := stop(); status != 0 || logged["id=1"] != 1 || logged["id=2"] != 1 || logged["id=3"] != 1 {
		t.Errorf("status %d, and the players logged are %v", status, logged)
	}
}

func TestTheTokenGuardsTheSocketAndTheMetrics(t *testing.T) {
	t.Parallel()
	url := serving(t, "--token=secret")
	for _, command := range []string{"bot", "run"} {
		if o := headless(t.Context(), command, "--url", url, "--token=wrong"); o.status != 1 || !strings.Contains(o.err, "401") || strings.Count(o.err, "\n") != 1 {
			t.Errorf("%s with a wrong token: %+v", command, o)
		}
	}
	r := decoded[measure.Result](t, lenient("run", "--url", url, "--token=secret", "--variables")...)
	if r.Clients != 2 || r.Players[0].Samples == 0 || r.Players[1].Samples == 0 || r.LatencyMax.Value == 0 {
		t.Errorf("got %+v", r)
	}
	if bare := decoded[measure.Result](t, lenient("run", "--url", url, "--token=secret")...); bare.BytesUp.Value > 0.85*r.BytesUp.Value {
		t.Errorf("a client sends %v bytes a second with variables, and %v without", r.BytesUp, bare.BytesUp)
	}

	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for query, want := range map[string]int{"": http.StatusUnauthorized, "?token=secret": http.StatusOK} {
		response, err := client.Get("http" + strings.TrimSuffix(url[2:], "/ws") + "/metrics" + query)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if response.StatusCode != want || strings.Contains(string(body), "driftless_") != (want == http.StatusOK) {
			t.Errorf("/metrics%s: status %d", query, response.StatusCode)
		}
	}
}
