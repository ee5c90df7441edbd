package oauth

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzChallenge(f *testing.F) {
	f.Add(`x", Bearer resource_metadata="y`, `https://example.com/\"`)
	f.Fuzz(func(t *testing.T, realm, metadata string) {
		parseChallenge([]string{realm, metadata})
		if !utf8.ValidString(metadata) || strings.Contains(realm+metadata, "\n") {
			return
		}
		quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
		got := parseChallenge([]string{
			`Basic realm="` + quote(realm) + `"`,
			`Bearer resource_metadata="` + quote(metadata) + `", realm="` + quote(realm) + `"`,
		})
		if got.Metadata != metadata || got.Scopes != nil || got.errorCode != "" {
			t.Fatalf("parseChallenge() = %+v, want only the metadata URL", got)
		}
	})
}
