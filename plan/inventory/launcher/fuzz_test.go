package launcher

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/clients"
)

func FuzzParse(f *testing.F) {
	for _, line := range []string{
		"cmd|/c|npx -y @a/b@1 c", "env|A=b|uvx|--from=a[b]==1|c",
		"sh|-c|exec docker run -it -e A -v /a:/b:ro --mount src=/c,dst=/d ghcr.io/a/b:1 c",
		"node|a|guard|run|--inner|--|mcpm|run|a", "npx|mcp-remote|https://example.com|--header|A: ${A}${B}",
	} {
		f.Add(line, "${B}${B}")
	}
	f.Fuzz(func(t *testing.T, line, value string) {
		words := strings.Split(line, "|")
		entry := clients.Entry{
			Command: words[0], Args: slices.Clone(words[1:]), Env: map[string]string{"A": value, "B": "${A}"},
		}
		launch := Parse(entry)
		again := Parse(entry)
		if !reflect.DeepEqual(again, launch) || !slices.Equal(entry.Args, words[1:]) || entry.Env["A"] != value {
			t.Fatalf("Parse(%+v) = %+v and then %+v, want equal results and an unchanged entry", entry, launch, again)
		}
	})
}
