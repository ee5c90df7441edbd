package grants

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/providers/state"
	"mcpm/spec/stack"
)

// NewProject returns the folder that the project tier exposes: the repository that contains the stack, or else the
// stack's own folder. It returns "" if both would expose the home folder. The result is relative to path.root, so
// that a git worktree sees its own files.
func (s Site) NewProject() stack.Text {
	folders := []string{repo.Enclosing(s.Root).Top, s.Root}
	if s.Record.Personal {
		folders = folders[1:] // A repository around the personal stack holds the user's other settings.
	}
	for _, folder := range folders {
		relative, err := filepath.Rel(s.Root, folder)
		switch {
		case err != nil || !s.CanExpose(folder):
		case relative == ".":
			return stack.RefRoot.Text()
		default:
			return stack.RefRoot.Text() + stack.Literal(string(filepath.Separator)+relative)
		}
	}
	return ""
}

// CanExpose reports whether a server may see a folder without an explicit grant.
func (s Site) CanExpose(folder string) bool {
	return !Covers([]string{folder}, s.realHome()) && !Covers(s.Hidden(), folder)
}

// newProjectGrant returns a grant in the folder that a client works in. Its symlinks can be checked only at launch.
func newProjectGrant(text stack.Text) (state.Grant, error) {
	rest, isFirst := strings.CutPrefix(string(text), string(stack.RefProject.Text()))
	rest = strings.ReplaceAll(rest, `\`, "/")
	if !isFirst || rest != "" && rest[0] != '/' || !filepath.IsLocal("./"+rest) {
		return state.Grant{}, fmt.Errorf("%s does not lie inside path.project", text)
	}
	clean := stack.RefProject.Text() + stack.Text(strings.TrimSuffix(path.Clean("/"+rest), "/"))
	return state.Grant{Path: clean, Target: clean}, nil
}

func usesProjectPath(grant state.Grant) bool {
	return slices.Contains(grant.Path.Refs(), stack.RefProject)
}

// FollowsProject reports whether one of a block's grants uses path.project.
func FollowsProject(block state.Confine) bool {
	return slices.ContainsFunc(slices.Concat(block.Read, block.Write, block.Sockets), usesProjectPath)
}

// applicable returns the grants that apply to this launch. Those that use path.project are left out if there is no
// project.
func (s Site) applicable(granted []state.Grant) []state.Grant {
	if s.Project != "" {
		return granted
	}
	return slices.DeleteFunc(slices.Clone(granted), usesProjectPath)
}

// realHome returns the user's home folder with its symlinks resolved.
func (s Site) realHome() string {
	home, err := disk.Resolve(s.Machine.Home)
	if err != nil {
		return s.Machine.Home
	}
	return home
}

// projectPaths returns the project folders that a confine block's tier exposes.
func (s Site) projectPaths(block state.Confine) []string {
	project := block.Project
	if block.Tier == stack.Standard {
		// The project may be inside a dot-folder of the home folder, which this tier otherwise hides.
		project = s.NewProject()
	}
	if project == "" {
		return nil
	}
	return s.ProjectFolders(s.absolute(project))
}

// ProjectFolders returns the folders that a server needs in order to work in top, which must contain no symlinks.
// It returns nil if top would expose the home folder or is hidden.
func (s Site) ProjectFolders(top string) []string {
	if !s.CanExpose(top) {
		return nil
	}
	// A linked worktree keeps its history in the main checkout.
	if main, linked := (repo.Repo{Top: top, Git: true}).MainCheckout(); linked && s.CanExpose(main) {
		return []string{top, filepath.Join(main, ".git")}
	}
	return []string{top}
}

// hiddenInHome returns the extra paths to hide when a sandbox exposes the home folder.
func (s Site) hiddenInHome(sandbox confine.Sandbox) []string {
	home, system := s.realHome(), confine.SystemFolders(s.Machine.OS)
	if sandbox.Tier != stack.Standard && !Covers(sandbox.Read, home) && !Covers(sandbox.Write, home) {
		// A home folder inside a system folder would be visible along with that folder, so hide all of it.
		if Covers(system, home) && !Covers(sandbox.ProgramFiles, home) {
			return []string{home}
		}
		return nil
	}
	var hidden []string
	entries, _ := os.ReadDir(home) // If the folder cannot be listed, the sandbox still hides names that start with a dot.
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		// Hiding a symlink also hides its target, so skip symlinks to folders that programs need.
		dotFile := filepath.Join(home, entry.Name())
		target, _ := disk.Resolve(dotFile)
		if target == dotFile || confine.CanHide(target, home) && !Covers(system, target) {
			hidden = append(hidden, dotFile)
		}
	}
	return hidden
}
