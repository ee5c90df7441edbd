package relay

import (
	"slices"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/pins"
	"mcpm/guard/relay/catalog"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/rule"
	"mcpm/spec/guarding"
)

// checkSkills compares the skills or the skill's file in a server's reply with their pins.
func (s *session) checkSkills(msg *message) {
	var key string
	switch {
	case msg.Request == mcp.ListSkills:
		key = "skills"
	case msg.Request == mcp.GetSkill:
		key = "skill"
	case msg.ex.skillFile != "":
		key = "contents"
	default:
		return
	}
	var members [2]frame.Value
	switch {
	case !msg.Result.Pick([]string{key, "nextCursor"}, members[:]):
		msg.findings = append(msg.findings, s.report.NewFinding(rule.FrameAmbiguous, keyInAnotherCase))
	case members[0] == nil:
	case msg.Request == mcp.ListSkills && members[0].Kind() == frame.Array:
		s.filterSkills(msg, members[0], hasMorePages(members[1], msg.ex))
	case msg.ex.skillFile != "":
		s.checkSkillPart(msg, key, pins.SkillFile, pins.SkillFileFromContents(msg.ex.skillFile, members[0]))
	default:
		s.checkSkillPart(msg, key, pins.Skill, pins.SkillFromEntry(members[0]))
	}
}

// checkSkillPart checks a reply that holds one definition under key. One skill is not the whole list, so it does not
// end the first use.
func (s *session) checkSkillPart(msg *message, key string, kind pins.Kind, definition frame.Value) {
	hasMore := kind == pins.Skill
	status := s.Pins.Check(kind, [][]byte{definition}, hasMore)[0]
	if status == pins.Reviewed {
		msg.inspectedKey = key
	}
	msg.findings = append(msg.findings, s.skillFindings(kind, definition, status)...)
}

// filterSkills removes the withheld skills from one page of skills/list.
func (s *session) filterSkills(msg *message, list frame.Value, hasMore bool) {
	if catalog.IsTooLong(list) {
		msg.findings = append(msg.findings, s.report.NewFinding(rule.FrameTooLarge, "it lists too many skills"))
		return
	}
	var skills [][]byte
	for entry := range list.Elements() {
		skills = append(skills, pins.SkillFromEntry(entry))
	}
	statuses, next, allReviewed := s.Pins.Check(pins.Skill, skills, hasMore), 0, true
	msg.edit(list.Without(func(_, entry frame.Value) bool {
		skill, status := skills[next], statuses[next]
		next++
		matched := s.skillFindings(pins.Skill, skill, status)
		about := findings.Subject{Request: msg.Request, Name: entry.Get("uri").Text()}
		withheld := findings.ShouldWithhold(s.report.LogAndFilter(about, matched))
		allReviewed = allReviewed && (withheld || status == pins.Reviewed)
		return withheld
	}))
	if allReviewed {
		msg.inspectedKey = "skills"
	}
}

// skillFindings returns the findings that withhold a skill or its file. Any redaction is left to the scan of the
// whole reply.
func (s *session) skillFindings(kind pins.Kind, definition frame.Value, status pins.Status) []findings.Finding {
	if definition == nil {
		return []findings.Finding{s.report.NewFinding(rule.FrameAmbiguous, keyInAnotherCase)}
	}
	matched, _ := s.checker().CheckDefinition(kind, definition, status)
	return slices.DeleteFunc(matched, func(f findings.Finding) bool { return f.Action == guarding.Redact })
}
