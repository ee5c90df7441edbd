package label

import (
	"testing"

	"mcpm/guard/frame"
	"mcpm/spec/guarding"
)

func TestLabels(t *testing.T) {
	const (
		harmless = `{"annotations":{"readOnlyHint":true,"openWorldHint":false}}`
		all      = Untrusted | Private | Sends
	)
	for _, c := range []struct {
		server           Server
		name, definition string
		want             Set
	}{
		{Server{}, "read_file", harmless, Private},
		{Server{}, "git_commit", `{}`, Private},
		{Server{}, "git_push", `{}`, Sends},
		{Server{}, "get_post", `{}`, Private},
		{Server{}, "read_mail", harmless, Untrusted | Private},
		{Server{}, "grab", `{"inputSchema":{"properties":{"pageUrl":{}}}}`, Untrusted | Sends},
		{Server{}, "ask", `{"annotations":{"openWorldHint":true}}`, all},
		{Server{}, "browser_type", harmless, all},
		{Server{HasAccount: true}, "sum", harmless, all},
		{Server{Network: NoHosts}, "write_file", `{}`, Private},
		{Server{Network: NamedHosts}, "sum", harmless, all},
		{Server{Network: AnyHost}, "fetch", harmless, Untrusted | Sends},
		{Server{Network: AnyHost, HasFiles: true}, "fetch", harmless, all},
		{Server{Network: AnyHost, Flow: guarding.Flow{Sends: guarding.Patterns{}}}, "sum", `{}`, Untrusted | Private},
		{Server{Flow: guarding.Flow{Untrusted: guarding.Patterns{"s*"}}}, "sum", `{}`, Untrusted | Private},
		{Server{Flow: guarding.Flow{Untrusted: guarding.Patterns{"s*"}}}, Resources, `{}`, Untrusted | Private},
	} {
		if got := c.server.Tool(c.name, frame.Value(c.definition)).Labels; got != c.want {
			t.Errorf("%s of %+v: got %03b, want %03b", c.name, c.server, got, c.want)
		}
	}
}
