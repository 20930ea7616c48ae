package wire

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/driftless/driftless/interp"
)

func TestPlainAndFollowAgreeWithTheGeneralEncoder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var updates Updates
	var general, fast, followed Track
	var p Point
	plain, declined := 0, 0
	for range 20_000 {
		p.Subticks += 256 + int64(random.IntN(20)/19*7)
		p.Marks = interp.Marks(random.IntN(30)/29) * []interp.Marks{interp.Rest, interp.Teleport}[random.IntN(2)]
		p.Form = (p.Form + uint8(random.IntN(30)/29)) % fineForm
		for i := range p.Parts {
			p.Parts[i] += random.Int64N(1<<random.IntN(1+random.IntN(14))) - 3
		}
		updates.Reset(p.Tick())
		want := updates.Add(&general, []Item{{Point: p, HasPose: true}})
		followed.Follow(&p)

		var got Update
		if p.Marks == 0 {
			got = fast.Plain((*[3]int64)(p.Parts[:3]), &[3]int32{int32(p.Parts[3]), int32(p.Parts[4]), int32(p.Parts[5])}, p.Form, p.Subticks)
		}
		if got.Len() == 0 {
			declined++
			fast.Follow(&p)
		} else if plain++; got != want {
			t.Fatalf("the update is %+v, want %+v", got, want)
		}
		if fast != general || followed != general {
			t.Fatalf("the tracks are %+v and %+v, want %+v", fast, followed, general)
		}
	}
	if plain < 1000 || declined < 1000 {
		t.Errorf("%d updates were plain and %d were not: want many of each", plain, declined)
	}
}

func TestUpdateAllWritesWhatUpdateDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var encoded Updates
	updates := make([]Update, 100)
	for i := 1; i < len(updates); i++ {
		item := Item{HasPose: true}
		for part := range item.Parts {
			item.Parts[part] = random.Int64N(1 << (i / 10))
		}
		updates[i] = encoded.Add(&Track{}, []Item{item, item}[:1+i%2])
	}
	for round := range 300 {
		of := make([]int32, random.IntN(1200))
		for slot := range of {
			if random.IntN(1+round%3*round) == 0 {
				of[slot] = random.Int32N(1 + int32(round%len(updates)))
			}
		}
		var all, each Frame
		all.Begin(nil, 1, 0)
		each.Begin(nil, 1, 0)
		got, want := all.UpdateAll(of, updates, &encoded), 0
		for slot, i := range of {
			if i != 0 {
				each.Update(slot, &encoded, updates[i])
				want += updates[i].Len()
			}
		}
		if a, b := all.End(), each.End(); got != want || !bytes.Equal(a, b) {
			t.Fatalf("round %d: %d waypoints in %x, want %d in %x", round, got, a, want, b)
		}
	}
}
