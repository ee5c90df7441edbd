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

// signs are what tells the installation of a runtime from any folder that has a bin.
var signs = []string{
	"pyvenv.cfg", "lib/node_modules", "include/node", "lib/python3*", "lib/ruby", "lib/modules", "lib/cli.js",
}

// Runtimes returns what must be readable for a server's program to run.
func (s Site) Runtimes(server state.Server, hidden []string) []string {
	program := server.Program
	if program == "" && len(server.Command) > 0 && strings.ContainsAny(server.Command[0].String(), `/\`) {
		program = s.absolute(server.Command[0])
	}
	resolved, err := disk.Resolve(program)
	// A link in a repository can lead anywhere; one on the user's PATH is their own.
	if program == "" || err != nil || server.UnderEngine() || server.Program == "" && Covers(hidden, resolved) {
		return nil
	}
	paths := s.installations(program, hidden)
	if !Covers(paths, resolved) {
		paths = append(paths, resolved)
	}
	if interpreter := s.interpreter(resolved); interpreter != "" {
		// Every tier has the system's own.
		for _, path := range s.installations(interpreter, hidden) {
			if !Covers([]string{"/usr", "/bin"}, path) {
				paths = append(paths, path)
			}
		}
	}
	return sorted(paths)
}

// installations returns those that a program lies in, by its own path and by where that leads. A virtual
// environment's Python and a program that npm installed are links, and find their packages by the link's path.
func (s Site) installations(program string, hidden []string) (found []string) {
	resolved, err := disk.Resolve(program)
	folder, folderErr := disk.Resolve(filepath.Dir(program))
	if err != nil || folderErr != nil {
		return nil
	}
	for _, bin := range []string{filepath.Dir(resolved), folder} {
		prefix := filepath.Dir(bin)
		holdsHidden := slices.ContainsFunc(hidden, func(place string) bool { return Covers([]string{prefix}, place) })
		if isInstallation(prefix, filepath.Base(bin)) && !holdsHidden &&
			(bin == filepath.Dir(resolved) || !Covers(hidden, bin)) {
			found = append(found, prefix)
		}
	}
	// uv reaches a Python through a link for its minor version, which the sandbox must have too.
	next, err := os.Readlink(program)
	if err == nil && filepath.IsAbs(next) && !Covers(found, next) && Covers(found, resolved) &&
		!Covers([]string{s.Root}, next) {
		found = append(found, next)
	}
	return found
}

// isInstallation reports whether prefix is a runtime's, or a version manager's, whose programs are in bin.
func isInstallation(prefix, bin string) bool {
	if bin == "shims" {
		return disk.Exists(filepath.Join(prefix, "versions")) || disk.Exists(filepath.Join(prefix, "installs"))
	}
	return bin == "bin" && slices.ContainsFunc(signs, func(sign string) bool {
		found, _ := fs.Glob(os.DirFS(prefix), sign)
		return len(found) > 0
	})
}

// interpreter returns the program that a script's first line names, or "".
func (s Site) interpreter(script string) string {
	const longestLine = 256
	if info, err := os.Stat(script); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(script)
	if err != nil {
		return ""
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, longestLine))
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
