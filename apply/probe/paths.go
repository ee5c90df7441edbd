package probe

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/pins"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/stack"
)

// addRealFolders adds the folders of this checkout to paths, and with withHome also the user's home folder.
func (s Subject) addRealFolders(paths pins.Paths, withHome bool) {
	folders := map[pins.PathRef]string{pins.RootRef: s.Site.Root, pins.RepositoryRef: s.RepoRoot}
	if withHome {
		folders[pins.HomeRef] = s.Site.Machine.Home
	}
	for ref, folder := range folders {
		paths[ref] = append(paths[ref], slices.DeleteFunc(withResolved(folder), isCommonExample)...)
	}
}

// withResolved returns a path, and also its form without symlinks if that can be found.
func withResolved(path string) []string {
	if resolved, err := disk.Resolve(path); err == nil && path != "" {
		return []string{path, resolved}
	}
	return []string{path}
}

// isCommonExample reports whether a description could have this path on any machine, as with /app or /home/user.
// Replacing such a path with a reference would give a pin that does not match on a teammate's machine.
func isCommonExample(path string) bool {
	parts := strings.FieldsFunc(filepath.ToSlash(path[len(filepath.VolumeName(path)):]), func(r rune) bool {
		return r == '/'
	})
	exampleUsers := []string{"user", "username", "me", "you"}
	return len(parts) < 2 || len(parts) == 2 && slices.Contains(exampleUsers, strings.ToLower(parts[1]))
}

func mentionsHome(server state.Server) (found bool) {
	server.WithTexts(func(text stack.Text) stack.Text {
		found = found || slices.Contains(text.Refs(), stack.RefHome)
		return text
	})
	return found
}

// template returns a definition with references in place of this machine's paths, and reports whether the result is
// valid on every machine.
func (s Subject) template(env environment, definition pins.Definition) (_ pins.Definition, isPortable bool) {
	template, isExact := env.paths.Template(definition)
	contains := func(text string) bool { return strings.Contains(template.JSON, text) }
	// A definition that quotes a variable's dummy value would differ for each user, who sets a real value.
	quotesDummy := slices.ContainsFunc(s.Spec.DummyVariables, func(name string) bool {
		return contains(dummyText(name).String())
	})
	return template, isExact && !quotesDummy && !slices.ContainsFunc(env.localPaths, contains)
}

// mentionsMachine reports whether the contents of an MCP Apps page have a path that would differ on another machine.
func (s Subject) mentionsMachine(env environment, contents string) bool {
	template, isPortable := s.template(env, pins.Definition{JSON: contents})
	return !isPortable || pins.HasPathRef(template)
}
