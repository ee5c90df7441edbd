package testscripts

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpm/testscripts/scratch"
)

func TestPublishedSkillsInstall(t *testing.T) {
	t.Parallel()
	samples, _ := filepath.Glob("../../shared/data/skills/*/*/SKILL.md") // The pattern is valid.
	if len(samples) == 0 {
		t.Skip("the published skills are not in ../shared/data/skills")
	}
	m := scratch.New(t, bin)
	stack := "stack \"demo\" {}\nclient \"claude-code\" {}\n"
	for _, sample := range samples {
		name := filepath.Base(filepath.Dir(sample))
		if err := os.CopyFS(filepath.Join(m.Project, name), os.DirFS(filepath.Dir(sample))); err != nil {
			t.Fatal(err)
		}
		stack += fmt.Sprintf("skill %q { source = \"./%[1]s\" }\n", name)
	}
	m.Write("project/stack.hcl", stack)
	m.Mcpm("apply", "--auto-approve")
	if output := m.Mcpm("plan", "--detailed-exitcode"); strings.TrimSpace(output) != "No changes." {
		t.Errorf("the plan is not empty:\n%s", output)
	}
}
