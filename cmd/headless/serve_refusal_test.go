package main

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// answerTo connects, and says how the server answered. An admitted client stays until the test ends.
func answerTo(t *testing.T, url string, header http.Header) string {
	t.Helper()
	conn, response, err := websocket.DefaultDialer.Dial(url, header)
	if response == nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if err != nil {
		return fmt.Sprintf("status %d", response.StatusCode)
	}
	t.Cleanup(func() { conn.Close() })
	if err := conn.SetReadDeadline(time.Now().Add(30 * time.Second)); err != nil {
		t.Fatal(err)
	}
	_, _, err = conn.ReadMessage()
	if closed, ok := errors.AsType[*websocket.CloseError](err); ok {
		return fmt.Sprintf("close %d: %s", closed.Code, closed.Text)
	}
	if err != nil {
		t.Fatal(err)
	}
	return "admitted"
}

func TestARefusalIsExplainedOnlyToAPageOfTheServerThatAsks(t *testing.T) {
	t.Parallel()
	url := serving(t, "--token=secret", "--max-clients=1")
	elsewhere := http.Header{"Origin": {"https://elsewhere.example"}}
	for _, c := range []struct {
		query  string
		header http.Header
		want   string
	}{
		{"?explain&token=secret", nil, "admitted"},
		{"?explain&token=secret", nil, "close 4503: the server is full, with 1 clients"},
		// Without the token, nothing shows that the server is full.
		{"?explain", nil, "close 4401: not authenticated: check the token"},
		{"?explain&token=wrong", nil, "close 4401: not authenticated: check the token"},
		{"?explain&token=secret", elsewhere, "status 403"},
		{"?token=secret", nil, "status 503"},
		{"", nil, "status 401"},
	} {
		if got := answerTo(t, url+c.query, c.header); got != c.want {
			t.Errorf("%q with %v: got %q, want %q", c.query, c.header, got, c.want)
		}
	}
}
