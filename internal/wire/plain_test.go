package wire

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/driftless/driftless/interp"
)

func TestAPredictorAgreesWithTheGeneralEncoder(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var updates Updates
	var general, followed Track
	var p Point
	plain, declined, tooFast := 0, 0, 0
	for range 20_000 {
		last := p
		predictor, fits := general.Predictor()
		if !fits {
			tooFast++
		} else if general.started && predictor.Track(&last) != general {
			t.Fatalf("the track comes back as %+v, want %+v", predictor.Track(&last), general)
		}
		p.Subticks += 256 + int64(random.IntN(20)/19*7)
		p.Marks = interp.Marks(random.IntN(30)/29) * []interp.Marks{interp.Rest, interp.Teleport}[random.IntN(2)]
		p.Form = (p.Form + uint8(random.IntN(30)/29)) % fineForm
		var change [6]int16
		for i := range change {
			change[i] = int16(random.Int64N(1<<random.IntN(1+random.IntN(17))) - 3)
			p.Parts[i] += int64(change[i])
		}
		far := random.IntN(100) == 0
		if far {
			p.Parts[0] += 1 << 20
		}
		updates.Reset(p.Tick())
		want := updates.Add(&general, []Item{{Point: p, HasPose: true}})
		followed.Follow(&p)
		if followed != general {
			t.Fatalf("the track that followed is %+v, want %+v", followed, general)
		}
		if !fits || far || p.Marks != 0 || p.Form != last.Form {
			continue
		}
		before := predictor
		switch got := predictor.Plain(&change, p.Subticks-last.Subticks); {
		case got == 0 && predictor == before:
			declined++
		case got == want && predictor.Track(&p) == general:
			plain++
		default:
			t.Fatalf("the update is %x and the predictor %+v, want %x and %+v", got, predictor, want, general)
		}
	}
	if plain < 1000 || declined < 1000 || tooFast == 0 {
		t.Errorf("%d updates were plain, %d were not, and %d too fast: want each kind", plain, declined, tooFast)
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
				want += each.Update(slot, &encoded, updates[i])
			}
		}
		if a, b := all.End(), each.End(); got != want || !bytes.Equal(a, b) {
			t.Fatalf("round %d: %d waypoints in %x, want %d in %x", round, got, a, want, b)
		}
	}
}
