package serve

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/plan/resource/skill"
	"mcpm/providers/skills"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// hideDefinitions removes the text of tools or of a skill's files, and any name that could hold a sentence. A plan
// shows that text for a person to review, but here a model would read it and might obey it.
func hideDefinitions(differences []pins.Difference) {
	const maxNameLength = 64
	for i, difference := range differences {
		differences[i].Lines = nil
		if len(difference.Name) > maxNameLength || strings.ContainsAny(difference.Name, " \n") {
			differences[i].Name = "(an odd name)"
		}
	}
}

// hideTextInChange removes what a server's or a skill's author wrote from a change.
func hideTextInChange(c *change.Change) {
	if c.Tools != nil {
		hideDefinitions(c.Tools.Changes)
	}
	hideDefinitions(c.Text)
	hideSkillSummary(c.Before)
	hideSkillSummary(c.After)
	if c.Address.Kind() == addr.KindSkill && len(c.Wider) > 0 {
		c.Wider = []string{`may run more, as "mcpm plan" shows to a person`}
	}
}

// hideSkillSummary removes the description and the commands from an object that is a skill.
func hideSkillSummary(object change.Object) {
	if shown, isSkill := object.(*skill.Object); isSkill {
		shown.Summary = skills.Summary{}
	}
}

// rulesThatQuote lists the rules whose findings hold names, paths or errors that a server or a skill chose.
var rulesThatQuote = []finding.Rule{
	finding.FirstUse, finding.PoisonedDefinition, finding.SandboxRefused, finding.StartFailed, finding.ToolCollision,
	finding.ToolLimit, finding.ToolShadowing,
}

// hideTextInFindings removes the text that servers and skills wrote from the findings. command is the one with which a
// person can read them whole.
func hideTextInFindings(findings []finding.Finding, command string) {
	for i := range findings {
		found := &findings[i]
		found.Output = nil
		if slices.Contains(rulesThatQuote, found.Rule) && found.Address.Kind() != addr.KindClient {
			found.Message = fmt.Sprintf("%s has a finding, which %q shows to a person", found.Address, command)
			found.Remedy, found.Lines = "", nil
		}
	}
}
