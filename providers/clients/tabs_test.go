package clients

import (
	"strings"
	"testing"
)

func TestATabOnAnEmptyYAMLLineChangesNothing(t *testing.T) {
	lines := strings.SplitAfter(
		"mode: auto\nextensions:\n  a:\n    type: stdio\n    cmd: x\n    args:\n    - y\nlast: 1\n", "\n")
	f := formatOf(t, "goose")
	want := mustParse(t, f, strings.Join(lines, "")).Entries()
	for _, empty := range []string{"\t\n", "  \t \n", "\t# a note\n"} {
		for i := range lines {
			text := strings.Join(lines[:i], "") + empty + strings.Join(lines[i:], "")
			wantEntries(t, f, text, want)
			added := mustEdit(t, f, text, EditOptions{}, set("n", runFiles))
			wantText(t, mustEdit(t, f, added, EditOptions{}, remove("n")), text)
		}
	}
}
