package importer

import (
	"strconv"
	"strings"
	"testing"

	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/spec/credential"
	"mcpm/spec/stack"
)

// If the client expands no references, filling in a translated value's secrets must give the original value.
func FuzzTranslatedValueRoundTrips(f *testing.F) {
	f.Add("DATABASE_URL", "postgres://0:0@db/0?password=0&sslkey=0", true)
	f.Add("-c", `A_KEY="0123456789abcdefg" x {"token": "${B:-0123456789}"} $$ %A% {env:B}`, false)
	f.Add("PASSWORD", "$ecret", false)
	f.Add("", "scott/tiger@tiger:1521/tiger", true)
	host := workspace.Host{Machine: clients.Machine{Home: "/nobody", Getenv: func(string) string { return "" }}}
	im := &importer{ws: host.At(f.TempDir())}
	f.Fuzz(func(t *testing.T, name, value string, private bool) {
		d := &draft{}
		translate := im.translatorFor(d)
		if private {
			translate.credentialIn = credential.Possible
		}
		translate.keepPaths = true
		text := translate.text(location{name: name}, value)
		if d.skipReason != "" || strings.HasPrefix(value, "mcpm:keychain:") {
			return
		}
		got := text.Expand(func(ref stack.Ref) string {
			number, _ := ref.Secret()
			index, _ := strconv.Atoi(number)
			return d.secrets[index].value
		})
		if got != value {
			t.Fatalf("the translation %q expands to %q, want %q", text, got, value)
		}
	})
}
