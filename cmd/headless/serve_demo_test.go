package main

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
)

func TestTheDemoHasAViewerAndAHarbour(t *testing.T) {
	t.Parallel()
	url := serving(t, "--demo")
	response, err := http.Get("http" + strings.TrimSuffix(strings.TrimPrefix(url, "ws"), "ws"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if page, _ := io.ReadAll(response.Body); !strings.Contains(string(page), "<canvas") {
		t.Errorf("the page is %.200q", page)
	}

	conn, _, err := websocket.DefaultDialer.Dial(url, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	var heard []byte
	for range 4 {
		_, message, err := conn.ReadMessage()
		if err != nil {
			t.Fatal(err)
		}
		heard = append(heard, message...)
	}
	for _, word := range []string{`"ship"`, `"passenger"`, `"drone"`, `"dock"`, `"container"`} {
		if !strings.Contains(string(heard), word) {
			t.Errorf("the first snapshots have no %s", word)
		}
	}
}
