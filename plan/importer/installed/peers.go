package installed

import (
	"cmp"
	"encoding/json"
	"path"
	"strings"

	"mcpm/providers/clients/yaml"
	"mcpm/providers/oci"
	"mcpm/providers/skills"
	"mcpm/spec/edit"
	"mcpm/spec/sorted"
)

// peer is another tool that installs skills.
type peer struct {
	// id names the tool for --from.
	id string
	// lock is the path of its lock, from the stack's folder or, if inHome is set, from the home folder.
	lock   string
	inHome bool
	// parse returns the lock's skills. A skill whose source is unknown has only a name.
	parse func(data []byte) ([]edit.Skill, error)
}

var peers = []peer{
	{id: "apm", lock: "apm.lock.yaml", parse: parseAPM},
	{id: "toolhive", lock: "toolhive.lock.yaml", parse: parseToolHive},
	{id: "skills", lock: "skills-lock.json", parse: parseSkillsLock},
	{id: "skills", lock: ".agents/.skill-lock.json", inHome: true, parse: parseSkillsLock},
}

// PeerIDs lists the other tools whose locks can be imported.
func PeerIDs() (ids []string) {
	for _, p := range peers {
		ids = append(ids, p.id)
	}
	return sorted.Union(ids)
}

// parseAPM reads the lock of Microsoft's apm. It skips a package that is not a single skill, because the lock does not
// say where such a package's skills are.
func parseAPM(data []byte) (found []edit.Skill, err error) {
	var file struct {
		Dependencies []struct {
			Name, Host, Source string
			Repository         string `yaml:"repo_url"`
			Commit             string `yaml:"resolved_commit"`
			Path               string `yaml:"virtual_path"`
			LocalPath          string `yaml:"local_path"`
			Type               string `yaml:"package_type"`
			// Files holds paths such as .claude/skills/NAME, whose last part is the name that clients know.
			Files []string `yaml:"deployed_files"`
		}
	}
	err = yaml.Decode(data, &file)
	for _, d := range file.Dependencies {
		if d.Type != "claude_skill" {
			continue
		}
		skill := edit.Skill{Name: cmp.Or(d.Name, path.Base(cmp.Or(d.Path, d.Repository)))}
		if len(d.Files) > 0 && path.Base(path.Dir(path.Clean(d.Files[0]))) == "skills" {
			skill.Name = path.Base(d.Files[0])
		}
		if d.Source == "local" {
			skill.Source = d.LocalPath
		} else if d.Commit != "" {
			skill.Source = "git:https://" + cmp.Or(d.Host, "github.com") + "/" + d.Repository
			skill.Version, skill.Path = d.Commit, d.Path
		}
		found = append(found, skill)
	}
	return found, err
}

// parseToolHive reads ToolHive's lock, whose references are an OCI artifact or git://HOST/PATH@REF#FOLDER.
func parseToolHive(data []byte) (found []edit.Skill, err error) {
	var file struct {
		Skills []struct {
			Name, Source, Digest string
			Resolved             string `yaml:"resolvedReference"`
		}
	}
	err = yaml.Decode(data, &file)
	for _, s := range file.Skills {
		skill := edit.Skill{Name: s.Name, Version: s.Digest}
		reference, isGit := strings.CutPrefix(cmp.Or(s.Resolved, s.Source), "git://")
		if isGit {
			reference, skill.Path, _ = strings.Cut(reference, "#")
			reference, _, _ = strings.Cut(reference, "@")
			skill.Source = "git:https://" + reference
		} else {
			reference, _ = oci.CutVersion(reference)
			skill.Source = "oci:" + reference
		}
		found = append(found, skill)
	}
	return found, err
}

// parseSkillsLock reads the locks of Vercel's "skills" and of "gh skill". Those locks may name a git ref, but never a
// commit.
func parseSkillsLock(data []byte) (found []edit.Skill, err error) {
	var file struct {
		Skills map[string]struct{ Source, SourceType, SourceURL, Ref, PinnedRef, SkillPath string }
	}
	err = json.Unmarshal(data, &file)
	for _, name := range sorted.Keys(file.Skills) {
		s, skill := file.Skills[name], edit.Skill{Name: name}
		address := cmp.Or(s.SourceURL, s.Source)
		if s.SourceType == "github" && !strings.Contains(address, ":") {
			address = "https://github.com/" + address
		}
		if s.SkillPath != "" && (s.SourceType == "github" || s.SourceType == "gitlab" || s.SourceType == "git") {
			skill.Source, skill.Version = "git:"+address, cmp.Or(s.PinnedRef, s.Ref)
			skill.Path = strings.TrimSuffix(strings.TrimSuffix(s.SkillPath, skills.MainFile), "/")
		}
		found = append(found, skill)
	}
	return found, err
}
