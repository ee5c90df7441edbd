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
	bare, issued := opening+rule+"]", NewIssuer().For(rule, []byte("value"))
	for carried, texts := range map[bool][]string{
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
			if Carried(strings.ReplaceAll(text, "%", bare)) != carried || !Carried(strings.ReplaceAll(text, "%", issued)) {
				t.Errorf("%s", text)
			}
		}
	}
	for _, text := range []string{
		"token: [REDACTED]", "Redacted credentials", "[redacted: name]", "mcpm-0123456789abcdef",
	} {
		if Carried(text) {
			t.Errorf("%s is taken for a marker", text)
		}
	}
}

func TestThisProjectStaysWritable(t *testing.T) {
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == "bin" || entry.Name() == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		if content, _ := os.ReadFile(path); MayHold(content) && Carried(string(content)) {
			t.Errorf("%s has a marker in the place of a value", path)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
