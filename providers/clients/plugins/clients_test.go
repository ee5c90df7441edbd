package plugins

import (
	"testing"

	"mcpm/providers/clients/tree"
)

func TestGeminiDisables(t *testing.T) {
	for rule, want := range map[string]bool{
		"!/*": true, "!/": false, "!/a/*": true, "!/a/b/": true, "!/a/": false, "!/ab/*": false, "/*": false,
	} {
		if got := geminiDisables([]*tree.Node{{Text: rule}}, "/a/b"); got != want {
			t.Errorf("%s: got %v, want %v", rule, got, want)
		}
	}
}
