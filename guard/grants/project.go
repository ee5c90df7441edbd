package grants

import (
	"os"
	"path/filepath"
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
	for _, folder := range []string{repo.Enclosing(s.Root).Top, s.Root} {
		relative, err := filepath.Rel(s.Root, folder)
		switch {
		case err != nil || !s.canExpose(folder):
		case relative == ".":
			return stack.RefRoot.Text()
		default:
			return stack.RefRoot.Text() + stack.Literal(string(filepath.Separator)+relative)
		}
	}
	return ""
}

// canExpose reports whether a server may see a folder without an explicit grant.
func (s Site) canExpose(folder string) bool {
	return !Covers([]string{folder}, s.realHome()) && !Covers(s.Hidden(), folder)
}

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
	if !s.canExpose(top) {
		return nil
	}
	// A linked worktree keeps its history in the main checkout.
	if main, linked := (repo.Repo{Top: top, Git: true}).MainCheckout(); linked && s.canExpose(main) {
		return []string{top, filepath.Join(main, ".git")}
	}
	return []string{top}
}

// hiddenInHome returns the extra paths to hide when a sandbox exposes the home folder.
func (s Site) hiddenInHome(sandbox confine.Sandbox) []string {
	home, system := s.realHome(), confine.SystemFolders(s.Machine.OS)
	if sandbox.Tier != stack.Standard && !Covers(sandbox.Read, home) && !Covers(sandbox.Write, home) {
		if Covers(system, home) && !Covers(sandbox.Own, home) {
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
		path := filepath.Join(home, entry.Name())
		target, _ := disk.Resolve(path)
		if target == path || confine.CanHide(target, home) && !Covers(system, target) {
			hidden = append(hidden, path)
		}
	}
	return hidden
}
