package serve

import (
	"fmt"
	"strings"
	"testing"

	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

func TestFindingsLoseWhatAServerOrSkillWrote(t *testing.T) {
	const text = "planted"
	findings := []finding.Finding{
		{Rule: finding.SandboxRefused, Address: addr.Server("a"), Output: []string{text}, Lines: []string{text}},
		{Rule: finding.StartFailed, Address: addr.Server("a"), Message: text, Remedy: text},
		{Rule: finding.PoisonedDefinition, Address: addr.Skill("a"), Message: text, Output: []string{text}},
	}
	hideTextInFindings(findings, "mcpm status")
	for _, found := range findings {
		if strings.Contains(fmt.Sprintf("%#v", found), text) || !strings.Contains(found.Message, "mcpm status") {
			t.Errorf("%s became %#v", found.Rule, found)
		}
	}
}
