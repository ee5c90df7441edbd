package disk

import (
	"os/exec"
	"path/filepath"
	"strings"
)

// PortablePath rewrites a relative path that has backslashes with slashes, which work on every system. It returns any
// other word as it is. A word counts as a path only if that file exists, starting from dir.
func PortablePath(dir, word string) string {
	slashed := strings.ReplaceAll(word, `\`, "/")
	if slashed == word || slashed[0] == '/' || !Exists(filepath.Join(dir, slashed)) {
		return word
	}
	return slashed
}

// PortableProgram is like [PortablePath] for a program. It also drops the extension from a name such as node.exe, if
// the same program is found without the extension, which happens only on Windows.
func PortableProgram(dir, name string) string {
	find := func(program string) string {
		if strings.Contains(program, "/") {
			program = filepath.Join(dir, program)
		}
		found, _ := exec.LookPath(program) // A missing program gives "".
		return found
	}
	if filepath.IsAbs(name) {
		return name
	}
	if slashed := strings.ReplaceAll(name, `\`, "/"); find(slashed) != "" {
		name = slashed
	}
	bare := strings.TrimSuffix(name, filepath.Ext(name))
	if find(name) != "" && strings.EqualFold(find(name), find(bare)) {
		return bare
	}
	return name
}
