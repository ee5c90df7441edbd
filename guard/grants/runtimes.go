package grants

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/providers/variables"
)

// installationMarkers are the files that distinguish a runtime's installation from any other folder with a "bin"
// subfolder.
var installationMarkers = []string{
	"pyvenv.cfg", "lib/node_modules", "include/node", "lib/python3*", "lib/ruby", "lib/modules", "lib/cli.js",
}

// Runtimes returns the paths that must be readable for a server's program to run. hidden lists the paths that the
// sandbox hides.
func (s Site) Runtimes(server state.Server, hidden []string) []string {
	program := server.Program
	if program == "" && len(server.Command) > 0 && strings.ContainsAny(server.Command[0].String(), `/\`) {
		program = s.absolute(server.Command[0])
	}
	resolved, err := disk.Resolve(program)
	// A symlink in a repository must not expose a hidden path. A symlink on the user's PATH is trusted.
	if program == "" || err != nil || server.RunsUnderEngine() || server.Program == "" && Covers(hidden, resolved) {
		return nil
	}
	paths := s.installations(program, hidden)
	if !Covers(paths, resolved) {
		paths = append(paths, resolved)
	}
	if interpreter := s.interpreter(resolved); interpreter != "" {
		// Every tier already exposes the system's interpreters.
		for _, path := range s.installations(interpreter, hidden) {
			if !Covers([]string{"/usr", "/bin"}, path) {
				paths = append(paths, path)
			}
		}
	}
	return sortedSet(paths)
}

// installations returns the runtime installations that contain a program or, if it is a symlink, its target. Both
// matter: a virtual environment's Python and a program installed by npm are symlinks that find their packages
// relative to the symlink.
func (s Site) installations(program string, hidden []string) (found []string) {
	resolved, err := disk.Resolve(program)
	folder, folderErr := disk.Resolve(filepath.Dir(program))
	if err != nil || folderErr != nil {
		return nil
	}
	for _, bin := range []string{filepath.Dir(resolved), folder} {
		prefix := filepath.Dir(bin)
		containsHidden := slices.ContainsFunc(hidden, func(entry string) bool { return Covers([]string{prefix}, entry) })
		// Never expose an installation that contains a hidden path, or a hidden folder that only holds a symlink to the
		// program.
		if isInstallation(prefix, filepath.Base(bin)) && !containsHidden &&
			(bin == filepath.Dir(resolved) || !Covers(hidden, bin)) {
			found = append(found, prefix)
		}
	}
	// uv reaches Python through a symlink named after the minor version, so the sandbox needs that symlink too.
	linkTarget, err := os.Readlink(program)
	if err == nil && filepath.IsAbs(linkTarget) && !Covers(found, linkTarget) && Covers(found, resolved) &&
		!Covers([]string{s.Root}, linkTarget) {
		found = append(found, linkTarget)
	}
	return found
}

// isInstallation reports whether prefix is the folder of a runtime or a version manager whose programs are in the
// subfolder bin.
func isInstallation(prefix, bin string) bool {
	if bin == "shims" {
		return disk.Exists(filepath.Join(prefix, "versions")) || disk.Exists(filepath.Join(prefix, "installs"))
	}
	return bin == "bin" && slices.ContainsFunc(installationMarkers, func(marker string) bool {
		found, _ := fs.Glob(os.DirFS(prefix), marker)
		return len(found) > 0
	})
}

// interpreter returns the program named on a script's #! line, or "".
func (s Site) interpreter(script string) string {
	const maxLineLength = 256
	if info, err := os.Stat(script); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, maxLineLength))
	line, _, _ := bytes.Cut(head, []byte("\n"))
	command, isScript := strings.CutPrefix(string(line), "#!")
	words := slices.DeleteFunc(strings.Fields(command), func(word string) bool { return strings.HasPrefix(word, "-") })
	switch {
	case !isScript || len(words) == 0 || !filepath.IsAbs(words[0]):
		return ""
	case filepath.Base(words[0]) == "env" && len(words) > 1:
		program, _ := variables.Program([]string{"PATH=" + s.Machine.Getenv("PATH")}, words[1])
		return program
	}
	return words[0]
}
