package finding

// These rules are about the folders in which clients look for skills.
const (
	ShadowSkill   Rule = "MCP-SHADOW-SKILL"
	SkillConflict Rule = "skill-conflict"
	SkillEdited   Rule = "skill-edited"
	SkillUnused   Rule = "skill-unused"
)
