package relay

import (
	"slices"
	"testing"
)

func TestAskedAndAnsweredFollowTheServersOwnReplies(t *testing.T) {
	var seen []string
	r := newHarness(t, Config{
		OnRequest: func() { seen = append(seen, "asked") },
		OnReply:   func(ok bool) { seen = append(seen, map[bool]string{true: "result", false: "error"}[ok]) },
	}, longTimeouts)
	r.up(`{"id":1,"method":"ping"}`)
	r.down(`{"id":1,"result":{}}`)
	r.up(`{"id":2,"method":"ping"}`)
	r.down(`{"id":2,"error":{"code":1,"message":"no"}}`)
	r.client.send(`{"id":3,"method":"Tools/call"}`)
	r.client.expectError("3", "misspelt")
	r.session.locked(func() {
		if want := []string{"asked", "result", "asked", "error"}; !slices.Equal(seen, want) {
			t.Errorf("got %q, want %q", seen, want)
		}
	})
}
