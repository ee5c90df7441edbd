package trust

import "mcpm/providers/skills"

// SkillText is the result of parsing and scanning a skill's files.
type SkillText struct {
	Summary skills.Summary `json:"summary"`
	Matches []TextMatch    `json:"matches,omitempty"`
}

// TextMatch says which of the guard's text rules one file of a skill matches.
type TextMatch struct {
	File     string   `json:"file"`
	Rules    []string `json:"rules"`
	Excerpts []string `json:"excerpts"`
	// Blocks is true if a guard would block such a text, and not only warn about it.
	Blocks bool `json:"blocks,omitempty"`
}
