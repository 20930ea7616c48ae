package command

import (
	"strings"
	"testing"
)

func TestAReportShowsNoSecretOfItsCommandLine(t *testing.T) {
	c := &Console{Line: strings.Fields("load --token hush --url wss://me:hush2@host/ws?room=1&access_token=hush3&n=2&Key=hush4 --json")}
	if got, want := c.Shown("hush"), "load --token … --url wss://…host/ws?room=1&access_token=…&n=2&Key=… --json"; got != want {
		t.Errorf("got %s", got)
	}
}
