package ws

import (
	"testing"

	"github.com/gorilla/websocket"
)

func TestAComplaintAboutAProxysCloseCodeIsABrokenLink(t *testing.T) {
	for text, want := range map[string]int{"bad close code 1014": CodeBroken, "a record has the unknown code 99": CodeMalformed} {
		if got := closureOf(&websocket.CloseError{Code: CodeMalformed, Text: text}); got.Code != want {
			t.Errorf("%q closes with %d, want %d", text, got.Code, want)
		}
	}
}
