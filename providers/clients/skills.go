package clients

import (
	"path/filepath"
	"slices"

	"mcpm/spec/stack"
)

// skillFolders lists the folders from which a client loads skills. mcpm writes to the first that applies.
type skillFolders struct{ project, user []string }

// These folders are read by several clients.
const (
	agentsSkills, userAgentsSkills = ".agents/skills", "~/.agents/skills"
	claudeSkills, userClaudeSkills = ".claude/skills", "~/.claude/skills"
)

// ReadsSkills reports whether the client loads skills from folders.
func (c *Client) ReadsSkills() bool { return len(c.skills.project) > 0 }

// SkillFolders returns the folders from which the client loads skills in a scope, without resolving symlinks. The
// first is the one that mcpm writes to.
func (c *Client) SkillFolders(m Machine, scope stack.Scope, root string) (folders []string) {
	if scope == stack.ScopeProject {
		for _, folder := range c.skills.project {
			folders = append(folders, filepath.Join(root, filepath.FromSlash(folder)))
		}
		return folders
	}
	for _, folder := range c.skills.user {
		folders = append(folders, m.resolve(location{path: folder}))
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == "" })
}
