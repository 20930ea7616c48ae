package predict

import (
	"fmt"
	"testing"

	"github.com/driftless/driftless/internal/wire"
)

func TestEachEffectIsPlayedOnceAndThenSettledOnce(t *testing.T) {
	var story string
	l := Ledger{Tell: func(v Verdict, e *Entry) {
		story += fmt.Sprintln([]string{"played", "confirmed", "cancelled"}[v], e.Name, e.Serial)
	}}
	bang, shell := wire.Effect{Number: 1, ID: 7, Name: "bang"}, wire.Effect{Number: 2, ID: 7, Name: "shell"}
	l.ran(2, []Effect{{Effect: bang}, {Effect: bang}, {Effect: shell, Projectile: &Projectile{}}})
	l.Confirm(&bang)
	l.Confirm(&wire.Effect{Number: 1, ID: 7, Name: "unforeseen"})
	l.Confirm(&wire.Effect{Number: 1, ID: 7, Name: "shell", Spawned: 9}) // of another command, so it spawns as any entity
	l.cancel(1, 0)
	shell.Spawned = 10
	l.Confirm(&shell)
	l.cancel(2, 0)
	const want = `played bang 1
played bang 2
played shell 3
confirmed bang 1
played unforeseen 4
confirmed unforeseen 4
cancelled bang 2
confirmed shell 3
`
	if story != want {
		t.Errorf("got:\n%swant:\n%s", story, want)
	}
}
