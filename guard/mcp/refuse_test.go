package mcp

import (
	"strings"
	"testing"
)

func TestRefuseAllAnswersOnlyRequests(t *testing.T) {
	const reply = `{"jsonrpc":"2.0","id":1,"error":{"code":-32603,"message":"no"}}`
	for line, want := range map[string]string{
		`{"id":1,"method":"ping"}`:                  reply,
		`[{"id":1,"method":"ping"},{"method":"a"}]`: "[" + reply + "]",
		`{"method":"notifications/initialized"}`:    "",
		`{"id":1,"result":{}}`:                      "",
		`not JSON`:                                  "",
	} {
		var out strings.Builder
		err := RefuseAll(strings.NewReader(line), &out, "no")
		if got := strings.TrimSpace(out.String()); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", line, got, err, want)
		}
	}
}
