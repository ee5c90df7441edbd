package launch

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/spec/remedy"
)

// program returns the server's command without its declared arguments, and the folders that must be on its PATH. tree
// is the folder of the server's package, if it has one. argv is nil for an unpacked image, which names its own command.
func (l launcher) program(tree string) (argv, searchDirs []string, err error) {
	if l.server.Package != nil {
		argv, searchDirs, err = l.packageProgram(tree)
	} else {
		argv = l.expandAll(l.server.Command)
		argv[0] = l.programPath(argv[0], l.server.Program)
	}
	if err != nil || len(argv) == 0 {
		return nil, nil, err
	}
	argv[0], err = exec.LookPath(argv[0])
	if err != nil {
		return nil, nil, remedy.With(fmt.Errorf("cannot start %s: %w", l.address, err),
			"Install that program, or if it has moved run \"mcpm apply\" in %s", l.record.Root)
	}
	if l.server.Program != "" {
		searchDirs = append(searchDirs, filepath.Dir(l.server.Program))
	}
	return argv, searchDirs, nil
}

// packageProgram is like program, for a server whose package is installed in tree. It returns no command for an
// unpacked image, because the image names its own.
func (l launcher) packageProgram(tree string) (argv, searchDirs []string, err error) {
	pkg := l.server.Package
	runtime := l.programPath(pkg.Runtime, l.server.Program)
	if pkg.Unpacked {
		return nil, nil, nil
	}
	if pkg.Image != "" {
		return []string{runtime}, nil, nil
	}
	if pkg.Entry == "" { // A bundle's arguments name its script.
		return append([]string{runtime}, pkg.RuntimeArgs...), nil, nil
	}
	entry := filepath.Join(tree, filepath.FromSlash(pkg.Entry))
	head, err := readHead(entry)
	if err != nil {
		return nil, nil, remedy.With(fmt.Errorf("the package of %s lacks the program that it declares: %w", l.address, err),
			"Pin another version")
	}
	argv = []string{entry}
	if options, interpreted := runtimeOptions(head, pkg.Runtime); len(pkg.RuntimeArgs) > 0 {
		argv = slices.Concat([]string{runtime}, pkg.RuntimeArgs, argv)
	} else if interpreted {
		argv = slices.Concat([]string{runtime}, options, argv)
	}
	return argv, []string{filepath.Join(tree, filepath.FromSlash(pkg.BinDir))}, nil
}

// readHead returns the start of a file, which is enough for its #! line.
func readHead(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, 256))
}

// runtimeOptions reports whether a file that starts with head is a script for the runtime, and returns the options
// on its #! line. A package's entry point can also be a native program or a shell script.
func runtimeOptions(head []byte, runtime string) (options []string, interpreted bool) {
	line, _, _ := bytes.Cut(head, []byte("\n"))
	interpreter, script := bytes.CutPrefix(line, []byte("#!"))
	if !script {
		return nil, !bytes.ContainsRune(head, 0) // A native program has zero bytes in its header.
	}
	words := strings.Fields(string(interpreter))
	at := slices.IndexFunc(words, func(word string) bool { return path.Base(word) == runtime })
	return words[at+1:], at >= 0
}
