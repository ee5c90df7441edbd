package marker

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestMentionsAndValues(t *testing.T) {
	const rule = "credential-in-result"
	bare, issued := markerPrefix+rule+"]", NewIssuer().MarkerFor(rule, []byte("value"))
	for wantValue, texts := range map[bool][]string{
		true: {
			`{"token": "%"}`, "TOKEN=%", "token: %", "%", "postgres://app:%@db/app", "const token = `%`",
			"tool --token % run",
			"curl -H 'Authorization: Bearer %' a.example", "machine a login b password %", `["%", "%"]`, "<key>%</key>",
		},
		false: {
			"The file then holds `%`.", "You will see % in its place.", "| `%` | a credential |", `const marker = "%"`,
			`assert.Equal(t, "%", got)`, `grep -rF '%' .`, "Results read `bucket in %`.",
		},
	} {
		for _, text := range texts {
			if UsedAsValue(strings.ReplaceAll(text, "%", bare)) != wantValue ||
				!UsedAsValue(strings.ReplaceAll(text, "%", issued)) {
				t.Errorf("UsedAsValue is wrong for a bare or an issued marker in %s", text)
			}
		}
	}
	for _, text := range []string{
		"token: [REDACTED]", "Redacted credentials", "[redacted: name]", "mcpm-0123456789abcdef",
	} {
		if UsedAsValue(text) {
			t.Errorf("UsedAsValue(%s) = true, want false", text)
		}
	}
}

func TestNoSourceFileUsesAMarkerAsAValue(t *testing.T) {
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == "bin" || entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if content, _ := os.ReadFile(path); MayContain(content) && UsedAsValue(string(content)) {
			t.Errorf("%s uses a marker as a value, so the guard would refuse to write it", path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
