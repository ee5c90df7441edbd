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

// NewProject returns the folder that the project tier shows: the repository around the stack, or else the stack's own
// folder. It is empty if both would show the home folder. It starts at path.root, so that a worktree sees its own
// files.
func (s Site) NewProject() stack.Text {
	for _, folder := range []string{repo.Enclosing(s.Root).Top, s.Root} {
		up, err := filepath.Rel(s.Root, folder)
		switch {
		case err != nil || !s.canShow(folder):
		case up == ".":
			return stack.RefRoot.Text()
		default:
			return stack.RefRoot.Text() + stack.Literal(string(filepath.Separator)+up)
		}
	}
	return ""
}

// canShow reports whether a folder may be opened to a server without a grant.
func (s Site) canShow(folder string) bool {
	return !Covers([]string{folder}, s.realHome()) && !Covers(s.Hidden(), folder)
}

func (s Site) realHome() string {
	home, err := disk.Resolve(s.Machine.Home)
	if err != nil {
		return s.Machine.Home
	}
	return home
}

// project returns what a block's tier shows of the project.
func (s Site) project(block state.Confine) []string {
	project := block.Project
	if block.Tier == stack.Standard {
		// It may lie in one of the home's dot-files, which are otherwise hidden.
		project = s.NewProject()
	}
	if project == "" {
		return nil
	}
	return s.AsProject(s.absolute(project))
}

// AsProject returns what a server is shown in order to work in a resolved folder: nothing, if that is too much.
func (s Site) AsProject(top string) []string {
	if !s.canShow(top) {
		return nil
	}
	// A linked worktree keeps its history in the main checkout.
	if main, linked := (repo.Repo{Top: top, Git: true}).MainCheckout(); linked && s.canShow(main) {
		return []string{top, filepath.Join(main, ".git")}
	}
	return []string{top}
}

// hiddenInHome returns what else must be hidden where a sandbox takes in the home folder.
func (s Site) hiddenInHome(sandbox confine.Sandbox) []string {
	home, system := s.realHome(), confine.SystemFolders(s.Machine.OS)
	if sandbox.Tier != stack.Standard && !Covers(sandbox.Read, home) && !Covers(sandbox.Write, home) {
		if Covers(system, home) && !Covers(sandbox.Own, home) {
			return []string{home}
		}
		return nil
	}
	var hidden []string
	entries, _ := os.ReadDir(home) // What mcpm cannot list is still hidden by its dot.
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		// A link's target is hidden with it, unless programs cannot do without that.
		path := filepath.Join(home, entry.Name())
		target, _ := disk.Resolve(path)
		if target == path || confine.CanHide(target, home) && !Covers(system, target) {
			hidden = append(hidden, path)
		}
	}
	return hidden
}
