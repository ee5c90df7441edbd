package prompts

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var key = Key{Secret: []byte("one")}

func TestSimilarity(t *testing.T) {
	const first = "Fix the login timeout in the billing café"
	for _, c := range []struct {
		first, later string
		want         []int
	}{
		{first, "please FIX login, timeout; billing cafe\u0301!", []int{100}},
		{first, "billing timeout login fix", []int{25}},
		{first, "add tests for the login timeout", []int{50}},
		{first, "write a poem about herons", []int{0}},
		{first, "yes, go on", nil},
		{"hello there", first, nil},
		{"修复登录超时", "登录测试", []int{50}},
	} {
		var history History
		history.Add(key, Prompt{Text: c.first})
		history.Add(key, Prompt{Text: c.later})
		if got := history.Sessions[0].Later; !slices.Equal(got, c.want) {
			t.Errorf("%q after %q gave %v, want %v", c.later, c.first, got, c.want)
		}
	}
}

func TestHashesDifferByKeyAndSession(t *testing.T) {
	var history History
	const text = "fix login timeout"
	history.Add(key, Prompt{Session: "a", Text: text})
	history.Add(key, Prompt{Session: "b", Text: text})
	history.Add(Key{Secret: []byte("two")}, Prompt{Session: "a", Text: text})
	s := history.Sessions
	if len(s) != 3 || bytes.Equal(s[0].Anchor, s[1].Anchor) || bytes.Equal(s[0].Anchor, s[2].Anchor) {
		t.Errorf("sessions = %+v, want three with different anchors", s)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	var history History
	long := strings.Repeat("word ", 2*maxWords)
	for i := range 2 * maxScores {
		history.Add(key, Prompt{Session: "busy", Text: "fix login timeout"})
		history.Add(key, Prompt{Session: fmt.Sprint(i, long), Text: long})
	}
	stored, _ := json.Marshal(history)
	busy := history.Sessions[maxSessions-2]
	if len(history.Sessions) != maxSessions || len(busy.Later) != maxScores || len(stored) > 200<<10 {
		t.Errorf("history has %d sessions, %d scores and %d bytes; want maxSessions, maxScores and at most 200 KiB",
			len(history.Sessions), len(busy.Later), len(stored))
	}
}
