// Stock joins a relay with nothing but a websocket library and JSON lines. It
// walks, and prints where the others are. Run two against "headless serve".
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"os"

	"github.com/gorilla/websocket"
)

func main() {
	url := flag.String("url", "ws://127.0.0.1:7777/ws", "the relay's address")
	flag.Parse()
	log.Fatal(play(*url, os.Stdout))
}

func play(url string, out io.Writer) error {
	conn, _, err := websocket.DefaultDialer.Dial(url, nil)
	for me, x := uint64(0), 0.0; err == nil; {
		var message []byte
		_, message, err = conn.ReadMessage()
		for line := range bytes.Lines(message) {
			var m struct {
				Type string
				ID   uint64
				Tick float64
				Pos  []float64
			}
			switch err = json.Unmarshal(line, &m); {
			case m.Type == "welcome":
				me = m.ID
			case m.Type == "tick":
				x += 0.05
				err = conn.WriteJSON(map[string]any{"type": "waypoint", "id": me, "tick": m.Tick, "pos": []float64{x, 0, 0}})
			case m.Type == "waypoint" && m.ID != me:
				fmt.Fprintln(out, "player", m.ID, "is at", m.Pos)
			}
		}
	}
	return err
}
