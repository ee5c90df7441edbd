package grants

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/guard/confine"
	"mcpm/providers/clients"
	"mcpm/providers/repo"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// scriptExtensions mark the files that count as programs even if they are not executable.
var scriptExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".py", ".sh", ".rb", ".php", ".jar"}

// protectedPaths lists the paths that a server must not write, because their contents are later run outside the
// sandbox.
func (s Site) protectedPaths(writable []string) []string {
	paths := slices.Concat(confine.StartupPaths(s.Machine.OS, s.Machine.Home), clients.UserPaths(s.Machine),
		s.UnconfinedCode())
	for _, path := range s.unconfinedArguments() {
		// Protect a script even if it has not been built yet.
		if slices.Contains(scriptExtensions, filepath.Ext(path)) {
			paths = append(paths, path)
		}
	}
	for path := range s.Record.Files {
		paths = append(paths, path)
	}
	for _, server := range s.Record.Servers {
		if server.Program != "" {
			paths = append(paths, server.Program)
		}
	}
	for _, skill := range s.Record.Skills {
		// A client runs a skill's scripts outside the sandbox.
		paths = slices.AppendSeq(paths, maps.Keys(skill.Copies))
		if skill.Pin.IsFolder() {
			source := filepath.FromSlash(skill.Pin.Source)
			paths = append(paths, filepath.Join(s.Root, source), filepath.Join(s.Record.Root, source))
		}
	}
	for _, module := range s.Record.Modules {
		if folder := module.Pin.Source; !strings.HasPrefix(folder, stack.ModuleKind+":") {
			for _, root := range []string{s.Root, s.Record.Root} {
				paths = append(paths, filepath.Join(root, filepath.FromSlash(folder), stack.ModuleFileName))
			}
		}
	}
	if self, err := os.Executable(); err == nil {
		paths = append(paths, self)
	}
	inProject := slices.Concat(clients.ProjectPaths(), []string{
		stack.FileName, stack.LocalFileName, lock.FileName, lock.DirName, ".envrc", ".githooks", ".husky",
	})
	for _, project := range sortedSet(slices.Concat(writable, []string{
		s.Root, s.Record.Root, repo.Enclosing(s.Root).Top,
	})) {
		if info, err := os.Stat(project); err != nil || !info.IsDir() {
			continue
		}
		for _, name := range inProject {
			paths = append(paths, filepath.Join(project, filepath.FromSlash(name)))
		}
		paths = append(paths, repo.ControlFiles(project)...)
	}
	return sortedSet(paths)
}

// UnconfinedCode lists the existing files that mcpm itself runs outside any sandbox: those named in the command of
// a secret, a judge or an unconfined server.
func (s Site) UnconfinedCode() []string {
	return slices.DeleteFunc(s.unconfinedArguments(), func(path string) bool {
		info, err := os.Stat(path)
		return err != nil || !info.Mode().IsRegular()
	})
}

// unconfinedArguments returns every word of the commands that mcpm runs outside a sandbox, each resolved as a path.
func (s Site) unconfinedArguments() []string {
	var words []stack.Text
	for _, secret := range s.Record.Secrets {
		words = append(slices.Concat(words, secret.Command), stack.Literal(secret.Program))
	}
	for _, guard := range s.Record.Guards {
		words = append(slices.Concat(words, guard.Judge.Command), stack.Literal(guard.Judge.Program))
	}
	for name, server := range s.Record.Servers {
		if block, _ := s.Record.ConfineOf(name); block == "" && len(server.Command) > 0 {
			words = append(slices.Concat(words, server.Command, server.Args), stack.Literal(server.Program))
		}
	}
	var paths []string
	for _, word := range words {
		paths = append(paths, s.absolute(word))
	}
	return sortedSet(paths)
}
