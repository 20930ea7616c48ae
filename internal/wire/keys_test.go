package wire

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/driftless/driftless/internal/schema"
)

const keysGreeting = `{"type":"config","components":{"Tag":{},"All":{"On":"bool","I":"int","U":"uint","Who":"entity",` +
	`"F":"float","N":"number 0.01","Q":"rotation","Slots":[2,{"A":"int","B":[2,"loop"]}]}}}` + "\n" + `{"type":"welcome","id":1}`

// keyRig is both ends of a connection whose slots 0 and 3 hold the entities 7 and 8.
type keyRig struct {
	Decoder
	frame  Frame
	writer KeyWriter
	all    *schema.Type
}

func newKeyRig(t testing.TB) *keyRig {
	r := &keyRig{}
	ignore := func(*Message) error { return nil }
	if err := r.Text([]byte(keysGreeting), ignore); err != nil {
		t.Fatal(err)
	}
	r.all = r.lines.Components[1]
	r.frame.Begin(nil, 10, 0)
	r.frame.Keyframe(0, 7, "", nil, []Item{{}})
	r.frame.Keyframe(3, 8, "", nil, []Item{{}})
	if err := r.Binary(r.frame.End(), ignore); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *keyRig) message(write func()) []byte {
	r.frame.Begin(nil, 10, 0)
	r.writer.Begin(&r.frame, 1, r.all, 3)
	write()
	r.frame.Keys(&r.writer)
	return r.frame.End()
}

func (r *keyRig) linesOf(message []byte) (lines string, err error) {
	err = r.Binary(message, func(m *Message) error {
		if m.Type == TypeComponent {
			lines += string(AppendLine(nil, m))
		}
		return nil
	})
	return lines, err
}

func randomWords(random *rand.Rand, t *schema.Type, from []int64) []int64 {
	words := slices.Clone(from)
	for n, part := range t.Parts {
		bits := int64(random.Uint64()) >> random.IntN(64)
		switch {
		case random.IntN(3) > 0:
		case part.Kind == schema.Bool:
			words[n] ^= 1
		case part.Kind == schema.Entity:
			words[n] = bits & (MaxID - 1)
		case part.Kind.IsFloat():
			words[n], _ = part.Word([]float64{float64(bits) / 1e9, float64(float32(bits) / 1e9)}[random.IntN(2)])
		default:
			words[n] = bits
		}
	}
	return words
}

func TestKeysComeBackExactlyInBothEncodings(t *testing.T) {
	r, random := newKeyRig(t), rand.New(rand.NewPCG(1, 6))
	lines := LineDecoder{Components: r.lines.Components}
	var before, merged []int64
	for range 2000 {
		after := randomWords(random, r.all, append(slices.Clone(before), make([]int64, len(r.all.Parts)-len(before))...))
		if random.IntN(10) == 0 {
			after = nil
		}
		tick, span, count := 10+float64(random.IntN(2000)-1000)/256, float64(1+random.IntN(600))/256, 0
		err := r.Binary(r.message(func() { r.writer.Add(3, tick, span, before, after) }), func(m *Message) error {
			if m.Type != TypeComponent {
				return nil
			}
			count++
			if m.ID != 8 || m.Tick != tick || m.Key.Removed != (after == nil) || after != nil && (m.Key.Span != span || !slices.Equal(m.Key.Words, after)) {
				t.Fatalf("got %+v at %v, want %v at %v", m.Key, m.Tick, after, tick)
			}
			var read Message
			if err := lines.Decode(AppendLine(nil, m), &read); err != nil {
				return err
			}
			if read.Key.Whole {
				merged = make([]int64, len(after))
			}
			for n, changed := range read.Key.Changed {
				if changed {
					merged[n] = read.Key.Words[n]
				}
			}
			if after != nil && !slices.Equal(merged, after) {
				t.Fatalf("%s gives %v, want %v", AppendLine(nil, m), merged, after)
			}
			return nil
		})
		if err != nil || count != 1 {
			t.Fatal(count, err)
		}
		before = after
	}
}

func TestALineHasOnlyWhatChanged(t *testing.T) {
	r := newKeyRig(t)
	first := make([]int64, len(r.all.Parts))
	second := slices.Clone(first)
	second[1], second[5], second[15] = -3, 150, int64(math.Float64bits(0.5))
	got, err := r.linesOf(r.message(func() {
		r.writer.Add(0, 9, 1, nil, first)
		r.writer.Add(0, 10, 3, first, second)
		r.writer.Add(3, 10.5, 1, nil, nil)
	}))
	want := `{"type":"component","id":7,"tick":9,"name":"All","whole":true,"value":{"On":false,"I":0,"U":0,"Who":0,"F":0,"N":0,"Q":[0,0,0,0],"Slots":[{"A":0,"B":[0,0]},{"A":0,"B":[0,0]}]}}
{"type":"component","id":7,"tick":10,"name":"All","span":3,"value":{"I":-3,"N":1.5,"Slots":{"1":{"B":{"1":0.5}}}}}
{"type":"component","id":8,"tick":10.5,"name":"All","removed":true}
`
	if got != want || err != nil {
		t.Errorf("got %s%v", got, err)
	}
}

func TestBadKeysAreRefused(t *testing.T) {
	for want, write := range map[string]func(r *keyRig, zero []int64){
		"has not had it whole":     func(r *keyRig, zero []int64) { r.writer.Add(0, 10, 1, zero, zero) },
		"slot 2, which has had no": func(r *keyRig, zero []int64) { r.writer.Add(2, 10, 1, nil, zero) },
		"the span -1":              func(r *keyRig, zero []int64) { r.writer.Add(0, 10, -1, nil, zero) },
		"beyond ±2^40":             func(r *keyRig, zero []int64) { r.writer.Add(0, 1<<41, 1, nil, zero) },
		"All.Who is out of range":  func(r *keyRig, zero []int64) { zero[3] = -1; r.writer.Add(0, 10, 1, nil, zero) },
		"All.F is out of range": func(r *keyRig, zero []int64) {
			zero[4] = int64(math.Float64bits(math.NaN()))
			r.writer.Add(0, 10, 1, nil, zero)
		},
		"component 5 of the 2": func(r *keyRig, zero []int64) {
			r.writer.Begin(&r.frame, 5, r.all, 1)
			r.writer.Add(0, 10, 1, nil, zero)
		},
		"component Tag has no part": func(r *keyRig, zero []int64) {
			zero[0] = 1
			r.writer.Begin(&r.frame, 0, r.all, 1)
			r.writer.Add(0, 10, 1, nil, zero)
		},
	} {
		r := newKeyRig(t)
		if _, err := r.linesOf(r.message(func() { write(r, make([]int64, len(r.all.Parts))) })); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
}

func TestBadComponentLinesNameTheirCause(t *testing.T) {
	const key = `{"type":"component","id":1,"tick":0,"name":"All",`
	for line, want := range map[string]string{
		`{"type":"component","id":1,"tick":0,"name":"Mana","value":{}}`: `"Mana" is unknown`,
		key + `"span":2}`:                                            "value is missing",
		key + `"value":{"Hp":1}}`:                                    `All has no field "Hp"`,
		key + `"value":{"I":1.5}}`:                                   "All.I is 1.5: it must be a whole number",
		key + `"value":{"U":-1}}`:                                    "All.U is -1",
		key + `"value":{"On":1}}`:                                    "true or false",
		key + `"value":{"I":1,"I":2}}`:                               "All.I comes twice",
		key + `"value":{"Q":[0,0,1]}}`:                               "a list of 4",
		key + `"value":{"Slots":{"2":{}}}}`:                          "a list of 2",
		key + `"value":{"N":1e17}}`:                                  "2^50 steps",
		key + `"value":null}`:                                        "an object of fields",
		key + `"removed":true,"value":{}}`:                           "keep one",
		`{"type":"config","components":{"A":{"X":"text"}}}`:          `field "X": "text" must be`,
		`{"type":"config","components":{"A":{"X":"int 0.1"}}}`:       "only a float has one",
		`{"type":"config","components":{"A":[0,"int"]}}`:             "a length from 1",
		`{"type":"config","components":{"A":[1024,[1024,"int"]]}}`:   "past 1024",
		`{"type":"config","components":{"A":{"X":{}}}}`:              "A.X is empty",
		`{"type":"config","components":{"A":{"__proto__":"int"}}}`:   "a name must be",
		`{"type":"config","components":{"7":{}}}`:                    "a name must be",
		`{"type":"config","components":{"A":{},"A":{}}}`:             "two components are called A",
		`{"type":"config","components":{"A":{"X":"int","X":"int"}}}`: "comes twice",
	} {
		if err := newKeyRig(t).lines.Decode([]byte(line), &Message{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", line, err, want)
		}
	}
}

// Whatever decodes must be a line that reads back the same.
func FuzzKeys(f *testing.F) {
	r, random := newKeyRig(f), rand.New(rand.NewPCG(2, 6))
	for range 8 {
		first := randomWords(random, r.all, make([]int64, len(r.all.Parts)))
		f.Add(r.message(func() {
			r.writer.Add(0, 9.5, 1, nil, first)
			r.writer.Add(0, 10, 2, first, randomWords(random, r.all, first))
			r.writer.Add(3, 10, 1, nil, nil)
		}))
	}
	f.Fuzz(func(t *testing.T, message []byte) {
		r := newKeyRig(t)
		_ = r.Binary(message, func(m *Message) error {
			if m.Type != TypeComponent {
				return nil
			}
			line, lines := AppendLine(nil, m), LineDecoder{Components: []*schema.Type{m.Key.Type}}
			var read Message
			if err := lines.Decode(line, &read); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			if again := AppendLine(nil, &read); strings.ReplaceAll(string(line), "-0", "0") != strings.ReplaceAll(string(again), "-0", "0") {
				t.Fatalf("%s reads back as %s", line, again)
			}
			return nil
		})
	})
}

func FuzzComponentLines(f *testing.F) {
	f.Add(keysGreeting + "\n" + `{"type":"component","id":7,"tick":10,"name":"All","span":3,"value":{"I":-3,"Q":[0,0,0,1],"Slots":{"1":{"B":[1,0.5]}}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var first, second Decoder
		_ = first.Text([]byte(text), func(m *Message) error {
			if m.Type != TypeConfig && m.Type != TypeComponent {
				return nil
			}
			line := AppendLine(nil, m)
			if err := second.Text(line, func(*Message) error { return nil }); err != nil {
				t.Fatalf("%s: %v", line, err)
			}
			return nil
		})
	})
}
