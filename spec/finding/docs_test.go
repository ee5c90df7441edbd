package finding

import (
	"os"
	"regexp"
	"slices"
	"testing"
)

func TestEveryRuleIsDocumented(t *testing.T) {
	matches := func(pattern string, files ...string) []string {
		var found []string
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
				found = append(found, string(match[1]))
			}
		}
		slices.Sort(found)
		return found
	}
	rules := matches(`Rule = "(.+)"`, "rules.go")
	documented := matches("(?m)^\\| `([a-z-]+)` \\| (?:note|warning|error)", "../../docs/trust.md", "../../docs/applying.md")
	if !slices.Equal(rules, documented) {
		t.Errorf("the rules are\n%s\nbut the docs have\n%s", rules, documented)
	}
}
