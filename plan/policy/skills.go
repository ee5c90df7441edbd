package policy

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"mcpm/guard/permit"
	"mcpm/plan/trust"
	"mcpm/providers/skills"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// SkillEvidence holds everything that was found out about one skill. The evidence about its package is the same as
// for a server's, and is empty for a folder.
type SkillEvidence struct {
	ServerEvidence
	Pin  lock.Pin
	Text trust.SkillText
}

// WithSkills returns a copy of the rules whose checks also cover these skills.
func (r Rules) WithSkills(evidence map[string]SkillEvidence) Rules {
	r.skills = evidence
	return r
}

// skillWording rewords the advice of the checks that skills share with servers.
var skillWording = strings.NewReplacer(", with overrides for a dependency", "", " or set an override", "",
	"the server", "the skill")

// checkSkills returns the findings about skills under the stack's own policy.
func (r Rules) checkSkills(now time.Time) (findings []finding.Finding) {
	for _, name := range sorted.Keys(r.skills) {
		skill := r.skills[name]
		c := checker{ServerEvidence: skill.ServerEvidence, policy: r.Policy, address: addr.Skill(name), now: now}
		c.checkSkillText(skill.Text)
		c.checkSkillSource(skill.Pin)
		if c.Evidence != nil {
			c.checkPackageStatus()
			c.checkAdvisories()
		}
		findings = append(findings, rewordForSkills(c.findings)...)
	}
	return findings
}

// checkInheritedSkills returns what one inherited policy refuses about the skills, split into the refusals that the
// stack may waive and those that it may not.
func (r Rules) checkInheritedSkills(
	inherited stack.InheritedPolicy, now time.Time,
) (waivable, unwaivable []finding.Finding) {
	var findings []finding.Finding
	for _, name := range sorted.Keys(r.skills) {
		skill := r.skills[name]
		c := checker{ServerEvidence: skill.ServerEvidence, policy: inherited.Policy, address: addr.Skill(name), now: now}
		if c.Evidence != nil && inherited.Policy.Advisories == stack.Required {
			c.reportUncheckedAdvisories()
		}
		c.MustBeChecked = false // It causes refusals under every policy, which must not be attributed to this one.
		c.checkSkillSource(skill.Pin)
		findings = append(findings, c.findings...)
	}
	waivable, unwaivable = permit.Refusals(inherited, findings)
	return rewordForSkills(waivable), rewordForSkills(unwaivable)
}

func rewordForSkills(findings []finding.Finding) []finding.Finding {
	for i, found := range findings {
		findings[i].Remedy = strings.Replace(skillWording.Replace(found.Remedy), `"mcpm why `, `"mcpm why skill.`, 1)
	}
	return findings
}

// checkSkillSource makes the checks that a policy's attributes ask for. No guard or sandbox covers a skill, so
// require_guard and require_confine do not apply.
func (c *checker) checkSkillSource(pin lock.Pin) {
	origin := pin.Source
	if pin.IsFolder() {
		origin = "folder:" + pin.Source
	}
	c.findings = append(c.findings, permit.Server{Address: c.address, Origin: origin}.Check(
		stack.Policy{AllowedSources: c.policy.AllowedSources})...)
	if c.Evidence == nil {
		return
	}
	c.checkProvenance()
	c.checkReleaseAge()
	c.checkScore()
	minimum := c.policy.MinReleaseAge
	if strings.HasPrefix(origin, stack.GitKind+":") && c.MustBeChecked && minimum != nil && *minimum > 0 &&
		!slices.ContainsFunc(c.findings, func(f finding.Finding) bool { return f.Rule == finding.ReleaseAge }) {
		c.report(finding.Warning, finding.ReleaseAge, "is old enough only by its commit's date, which its author chose",
			"Check when the commit was pushed"+permit.OrWaive(finding.ReleaseAge))
	}
}

func (c *checker) checkSkillText(text trust.SkillText) {
	for _, match := range text.Matches {
		c.report(errorIf(match.Blocks), finding.PoisonedDefinition,
			fmt.Sprintf("matches %s in its %s", listFirstFew(match.Rules), truncate(match.File)),
			"Read it in "+lock.FilePath(c.address.String(), skills.StoredName)+". Keep an earlier version"+
				permit.OrWaive(finding.PoisonedDefinition))
		c.findings[len(c.findings)-1].Output = match.Excerpts
	}
}

// UnmanagedSkills returns each policy whose unmanaged setting applies to skills that the stack does not declare.
func (r Rules) UnmanagedSkills() []stack.Policy { return r.Covering(stack.CoverSkills) }

// Covering returns each policy whose unmanaged setting also applies to the given kind, such as skills or plugins.
func (r Rules) Covering(kind stack.Coverage) (policies []stack.Policy) {
	for _, inherited := range append([]stack.InheritedPolicy{{Policy: r.Policy}}, r.Inherited...) {
		if policy := inherited.Policy; policy.Covers(kind) && policy.Unmanaged.Strictness(stack.Ignore) > 0 {
			policies = append(policies, policy)
		}
	}
	return policies
}
