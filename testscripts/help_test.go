package testscripts

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"mcpm/testscripts/scratch"
)

// The command reference ends with each command's help text, and this test keeps the two the same.
func TestHelpIsTheCommandReference(t *testing.T) {
	t.Parallel()
	const path, marker = "../docs/reference/commands.md", "<!-- From here on: go test ./testscripts -run Help " +
		"-update -->\n"
	m := scratch.New(t, bin)
	list, _, _ := strings.Cut(m.Mcpm("--help"), "Example:\n")

	var want strings.Builder
	for _, match := range regexp.MustCompile(`(?m)^  (\S+(?: \S+)?)  `).FindAllStringSubmatch(list, -1) {
		name := match[1]
		help := m.Mcpm(append(strings.Fields(name), "--help")...)
		if _, example, _ := strings.Cut(help, "\nExample:\n"); !strings.Contains(example, "mcpm "+name) {
			t.Errorf("the help of %s has no example:\n%s", name, help)
		}
		fmt.Fprintf(&want, "\n## %s\n\n```\n%s```\n", name, help)
	}

	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	introduction, got, _ := strings.Cut(string(page), marker)
	if *update {
		if err := os.WriteFile(path, []byte(introduction+marker+want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if got != want.String() {
		t.Errorf("%s is out of date; run go test ./testscripts -run Help -update", path)
	}
}
