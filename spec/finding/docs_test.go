package finding

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
)

func TestEveryRuleIsDocumented(t *testing.T) {
	matches := func(pattern, glob string) []string {
		var found []string
		files, _ := filepath.Glob(glob)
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
	rules := matches(`Rule = "(.+)"`, "rules*.go")
	documented := matches("(?m)^\\| `([\\w-]+)` \\| (?:note|warning|error)", "../../docs/*/*.md")
	if !slices.Equal(rules, documented) {
		t.Errorf("the rules are\n%s\nbut the docs have\n%s", rules, documented)
	}
}
