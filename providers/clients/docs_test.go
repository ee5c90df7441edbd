package clients

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"mcpm/providers/clients/configfile"
	"mcpm/spec/stack"
)

// TestReferenceMatchesDescriptors checks docs/reference/clients.md against the code.
func TestReferenceMatchesDescriptors(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/clients.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range All() {
		for _, row := range []string{filesRow(t, c), shapeRow(c)} {
			if !strings.Contains(string(page), "\n"+row) {
				t.Errorf("docs/reference/clients.md lacks the row\n%s", row)
			}
		}
		for _, p := range c.user.envOverrides {
			if base, _, _ := strings.Cut(p.path[1:], "/"); !strings.Contains(string(page), base) {
				t.Errorf("docs/reference/clients.md does not mention %s", base)
			}
		}
	}
}

func filesRow(t *testing.T, c *Client) string {
	project := "none"
	if c.HasProjectScope() {
		project = "`" + locateInHome(c, machineWith(t, "linux", nil), stack.ScopeProject) + "`"
	}
	row := fmt.Sprintf("| `%s` | %s |", c.ID, project)
	previous := ""
	for _, goos := range []string{"linux", "darwin", "windows"} {
		path := locateInHome(c, machineWith(t, goos, nil), stack.ScopeUser)
		if path == previous {
			row += " same |"
		} else {
			row += " `~/" + path + "` |"
		}
		previous = path
	}
	return row
}

func shapeRow(c *Client) string {
	f := c.Format(stack.ScopeUser)
	typeCell := func(names configfile.TypeNames) string {
		switch {
		case len(names) == 0:
			return "no"
		case names[0] == "":
			return "yes"
		}
		return "`" + names[0] + "`"
	}
	syntaxName := [...]string{
		configfile.SyntaxJSON: "JSON", configfile.SyntaxTOML: "TOML", configfile.SyntaxYAML: "YAML",
	}[f.Syntax]
	return fmt.Sprintf("| `%s` | %s | `%s` | %s | %s | %s |", c.ID, syntaxName, f.RootKey(), typeCell(f.Stdio),
		typeCell(f.HTTP), typeCell(f.SSE))
}
