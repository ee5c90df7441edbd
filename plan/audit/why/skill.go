package why

import (
	"context"
	"slices"

	"mcpm/plan/resource"
	"mcpm/plan/resource/skill"
	"mcpm/plan/workspace"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// explainSkill adds a skill's pin, grants, score and findings to an explanation.
func (e Explanation) explainSkill(
	ctx context.Context, ws *workspace.Workspace, desired resource.Desired, name string,
) (Explanation, error) {
	address := addr.Skill(name)
	evidence, err := skill.Inquiry{Pins: desired.Skills, InUse: desired.Skills, Selected: resource.Select(address)}.
		Gather(ctx, ws)
	if err != nil {
		return Explanation{}, err
	}
	recorded := desired.Record.Skills[name]
	recorded.Summary = evidence[name].Text.Summary
	e.Skill = &resource.Instance{Address: address, Object: skill.ObjectOf(recorded)}
	if pinEvidence := evidence[name].Evidence; pinEvidence != nil {
		e.Trust = new(pinEvidence.Score(ws.Sources.Now))
	}
	e.Findings = append(e.Findings, slices.DeleteFunc(desired.Rules.WithSkills(evidence).Check(nil, ws.Sources.Now),
		func(found finding.Finding) bool { return found.Address != address })...)
	finding.Sort(e.Findings)
	return e, nil
}
