package state

import (
	"maps"
	"path/filepath"
	"strings"

	"mcpm/providers/skills"
	"mcpm/spec/lock"
)

// Skill is a pinned skill, and says where its copies are.
type Skill struct {
	Pin     lock.Pin       `json:"pin"`
	Summary skills.Summary `json:"summary,omitzero"`
	Clients []string       `json:"clients"`
	// Copies is keyed by each copy's folder, with symlinks resolved.
	Copies map[string]SkillCopy `json:"copies,omitempty"`
}

// SkillCopy describes a folder that holds a skill for some clients.
type SkillCopy struct {
	// InRepo is true if the folder is inside the repository, where it must stay when symlinks are resolved.
	InRepo bool `json:"in_repo,omitempty"`
	// Found is true if the folder already held the skill when mcpm first applied it.
	Found bool `json:"found,omitempty"`
	// CreatedDirs lists the folders above the copy that mcpm created.
	CreatedDirs []string `json:"made_dirs,omitempty"`
}

// KeepFolder makes r remember the copy of a skill that the record other lists in folder, so that a later apply can
// still replace or remove that copy.
func (r *Record) KeepFolder(other Record, folder string) {
	for name, skill := range other.Skills {
		if keptCopy, has := skill.Copies[folder]; has {
			if current, known := r.Skills[name]; known {
				skill = current
			} else {
				skill.Copies = nil
			}
			// The maps are copied before they are changed, because r may share them with another record.
			copies, allSkills := map[string]SkillCopy{folder: keptCopy}, map[string]Skill{}
			maps.Copy(copies, skill.Copies)
			maps.Copy(allSkills, r.Skills)
			skill.Copies = copies
			allSkills[name], r.Skills = skill, allSkills
		}
	}
}

// SkillsDir returns the folder with the text of applied skills, which later plans compare new versions with.
func (h Home) SkillsDir() string { return h.join("skills") }

// SkillPath returns the file in [Home.SkillsDir] for a pin.
func (h Home) SkillPath(pin lock.Pin) string {
	return filepath.Join(h.SkillsDir(), strings.TrimPrefix(pin.Contents.Digest(), "sha256:")+".json")
}

// SavedSkillDir returns the folder that keeps an edited or imported copy of a skill, given the digest of that copy.
// mcpm never removes such a folder.
func (h Home) SavedSkillDir(name, digest string) string {
	return filepath.Join(h.join("saved-skills"), name+"-"+digest[len(digest)-8:])
}
