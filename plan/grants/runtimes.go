package grants

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/state"
)

// signs are what tells the installation of a runtime from any folder that has a bin.
var signs = []string{"pyvenv.cfg", "lib/node_modules", "include/node", "lib/python3*", "lib/ruby", "lib/modules", "lib/cli.js"}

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
	paths := []string{installation(resolved, hidden)}
	// A virtual environment's Python is a link, and finds its packages by the link's path.
	if dir, err := disk.Resolve(filepath.Dir(program)); err == nil && disk.Exists(filepath.Join(dir, "..", "pyvenv.cfg")) && !Covers(hidden, dir) {
		paths = append(paths, installation(filepath.Join(dir, filepath.Base(program)), hidden))
	}
	return sorted(paths)
}

// installation returns the folder above a program's bin, or the file alone if
// that is no installation, or so wide as to hold something hidden.
func installation(program string, hidden []string) string {
	prefix, inBin := strings.CutSuffix(filepath.Dir(program), string(filepath.Separator)+"bin")
	installed := slices.ContainsFunc(signs, func(sign string) bool {
		found, _ := fs.Glob(os.DirFS(prefix), sign)
		return len(found) > 0
	})
	if !inBin || !installed || slices.ContainsFunc(hidden, func(place string) bool { return Covers([]string{prefix}, place) }) {
		return program
	}
	return prefix
}
