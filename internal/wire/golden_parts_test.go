package wire

import "testing"

func partVectors(t testing.TB) []vector {
	// event writes one with no payload of its own, which is to read as having data.
	event := func(s *stream, name, data string) {
		s.frame.Message(&Message{Type: TypeEvent, Name: name})
		s.expect(&Message{Type: TypeEvent, Name: name, Data: []byte(data)})
	}
	good := newStream(t, 0, 0)
	good.send(1, 0, func() {
		good.frame.Part(0, []byte("[1,"))
		good.message(Message{Type: TypeEvent, Name: "between", Data: []byte("7")})
		good.keyframe(1, 2, "buoy", nil, good.at(1, 0, 0, 0))
	})
	good.send(2, 0, func() { good.frame.Part(3, []byte("2]")) })
	good.send(3, 0, func() {
		good.frame.UseParts(5)
		event(good, "large", "[1,2]")
		event(good, "after", "")
	})
	good.send(4, 0, func() {
		good.frame.Part(0, []byte("given up"))
		good.frame.Part(0, []byte("42"))
		good.frame.UseParts(2)
		items := []Item{good.at(4, 1, 2, 3)}
		good.frame.Keyframe(0, 1, "ship", nil, items)
		good.expectItems(1, "ship", []byte("42"), items)
		good.frame.UseParts(0)
		event(good, "empty", "")
	})

	// refused returns a connection whose second message is.
	refused := func(name string, first, second func(*stream)) vector {
		s := newStream(t, 0, 0)
		s.send(1, 0, func() { first(s) })
		s.send(2, 0, func() { second(s) })
		v := s.vector(name)
		v.Messages[1].Lines, v.Messages[1].Refused = nil, true
		return v
	}
	begin := func(s *stream) { s.frame.Part(0, []byte("123")) }
	use := func(s *stream) {
		begin(s)
		s.frame.UseParts(3)
		event(s, "large", "123")
	}
	return []vector{
		good.vector("payloads in parts"),
		refused("a gap between parts", begin, func(s *stream) { s.frame.Part(4, []byte("5")) }),
		refused("parts that overlap", begin, func(s *stream) { s.frame.Part(2, []byte("3")) }),
		refused("parts used twice", use, func(s *stream) { s.frame.UseParts(3) }),
	}
}
