package mesh

import (
	"testing"

	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
)

func TestAFeedHasOnlyItsSourcesEncoded(t *testing.T) {
	sender := send.New(&send.Config{Schedule: timeline.Schedule{Second: 20, Interval: 1}}, 0)
	f, s := feed{sender: sender}, &source{identity: identity{ID: 7}}
	i, neighbour := sender.Add(7, "", nil), sender.Add(8, "", nil)
	sender.FullRate().Watch(neighbour)
	var point send.Entry
	encoded := func() bool {
		point.Parts[0]++
		point.MoveTo(timeline.Tick(point.Parts[0]))
		sender.Log.Offer(i, new(point), false)
		sender.Encode()
		sender.Finish(func(send.Index) {})
		return sender.FullRate().Updated(i)
	}
	if f.follow(s) || encoded() {
		t.Fatal("it follows an entity that has no point yet")
	}
	if !f.follow(s) || !encoded() {
		t.Fatal("a source's update is not encoded")
	}
	f.drop(s)
	if encoded() {
		t.Error("an entity that is no longer a source is still encoded")
	}
}
