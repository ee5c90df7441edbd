package relay

import (
	"slices"
	"testing"
)

func TestOnRequestAndOnReplyFollowTheServersOwnReplies(t *testing.T) {
	var seen []string
	h := newHarness(t, Config{
		OnRequest: func() { seen = append(seen, "asked") },
		OnReply:   func(ok bool) { seen = append(seen, map[bool]string{true: "result", false: "error"}[ok]) },
	}, longTimeouts)
	h.passToServer(`{"id":1,"method":"ping"}`)
	h.passToClient(`{"id":1,"result":{}}`)
	h.passToServer(`{"id":2,"method":"ping"}`)
	h.passToClient(`{"id":2,"error":{"code":1,"message":"no"}}`)
	h.client.send(`{"id":3,"method":"Tools/call"}`)
	h.client.expectError("3", "could be mistaken")
	h.session.locked(func() {
		if want := []string{"asked", "result", "asked", "error"}; !slices.Equal(seen, want) {
			t.Errorf("got %q, want %q", seen, want)
		}
	})
}
