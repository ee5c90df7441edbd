package pypi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/variables"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// describeScript makes a Python print its [interpreter] as JSON.
const describeScript = `import json, sys
kind = "%s %d.%d%s" % (sys.implementation.name, *sys.version_info[:2], getattr(sys, "abiflags", ""))
print(json.dumps({"path": sys.executable, "version": sys.version_info[:3], "kind": kind}))`

// compileScript compiles a folder to bytecode. mcpm's store verifies the sources, so Python need not check that the
// bytecode is up to date. A file that does not compile is ignored, because packages ship templates and tests that
// nothing imports.
const compileScript = `import compileall, py_compile, sys
compileall.compile_dir(sys.argv[1], stripdir=sys.argv[1], force=True, quiet=2, workers=0,
                       invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)`

// interpreter describes a Python, as reported by describeScript.
type interpreter struct {
	// foundByUV is the path at which uv found the program. It is empty for the Python on the PATH.
	foundByUV string
	// Path is the real program, even if the program on the PATH is a version manager's shim.
	Path    string  `json:"path"`
	Version []int64 `json:"version"`
	// Kind is the implementation and version that a tree is built for, such as "cpython 3.12".
	Kind string `json:"kind"`
}

func pythonName() string {
	if runtime.GOOS == "windows" {
		return "python"
	}
	return "python3"
}

// isolationFlags returns the options that make Python ignore the working folder, its environment variables and all
// site-packages, and not write bytecode on import.
func isolationFlags() []string { return []string{"-I", "-S", "-B"} }

// anyPython returns a minimum version that every Python 3 meets.
func anyPython() pep440.Version { return pep440.Release(3) }

// pythonStamp identifies an interpreter without starting it. It returns "" if program is empty.
func pythonStamp(program string) string {
	target, linkErr := filepath.EvalSymlinks(program)
	info, statErr := os.Stat(program)
	if linkErr != nil || statErr != nil {
		return program
	}
	return fmt.Sprint(target, " ", info.Size(), info.ModTime().Unix())
}

// FindPython looks for another interpreter if the Python on the PATH cannot run a pin. It returns the program that uv
// finds, and the tree's key for that program. In every other case both results are empty, and Install reports any
// problem.
func (s *Source) FindPython(ctx context.Context, pin lock.Pin, files lock.Files) (program, treeKey string) {
	locked, _, err := pinnedTree(pin, files)
	if err == nil {
		err = s.withScratchDir(ctx, locked.Python, func(scratch scratchDir) error {
			program = scratch.python.foundByUV
			return nil
		})
	}
	if err != nil || program == "" {
		return "", ""
	}
	return program, treeKeyFor(pin, pythonStamp(program))
}

// choosePython returns the Python on the PATH if it is new enough, or else one that uv finds. uv also knows the
// Pythons that it has installed, and programs with names such as python3.13.
func (s *Source) choosePython(ctx context.Context, scratch scratchDir, minimum pep440.Version) (interpreter, error) {
	onPath, problem := s.python.Get("", func() (interpreter, error) {
		program, found := variables.Program(scratch.environ, pythonName())
		if !found {
			return interpreter{}, fmt.Errorf("%s is not on the PATH", pythonName())
		}
		return scratch.describePython(ctx, program)
	})
	if problem == nil && onPath.version().Compare(minimum) >= 0 {
		return onPath, nil
	}
	if problem == nil {
		problem = fmt.Errorf("it needs Python %s or newer, but %s is %s", minimum, onPath.Path, onPath.version())
	}
	found, err := s.python.Get(minimum.String(), func() (interpreter, error) {
		scratch.environ = slices.Concat(scratch.environ, s.environ.PythonSearchSettings())
		output, err := scratch.uv(ctx, "python", "find", "--system", "--no-project", ">="+minimum.String())
		if err != nil {
			return interpreter{}, err
		}
		// Symlinks are resolved in the folder, because uv reaches its Pythons through a linked folder that a sandbox would
		// not show. They are not resolved in the program's own name, because a package manager deletes that link's target
		// in an upgrade.
		folder, name := filepath.Split(strings.TrimSpace(string(output)))
		folder, err = filepath.EvalSymlinks(folder)
		if err != nil {
			return interpreter{}, err
		}
		python, err := scratch.describePython(ctx, filepath.Join(folder, name))
		python.foundByUV = filepath.Join(folder, name)
		return python, err
	})
	if _, uvFoundNone := errors.AsType[programError](err); uvFoundNone {
		err = remedy.With(fmt.Errorf("%w, and uv finds no other Python", problem),
			`Run "uv python install", or put a newer %s first on the PATH, and try again`, pythonName())
	}
	return found, err
}

func (scratch scratchDir) describePython(ctx context.Context, program string) (interpreter, error) {
	output, err := scratch.run(ctx, program, append(isolationFlags(), "-c", describeScript)...)
	var python interpreter
	if err == nil {
		err = json.Unmarshal(output, &python)
	}
	if err != nil {
		return interpreter{}, fmt.Errorf("asking %s for its version: %w", program, err)
	}
	return python, nil
}

func (i interpreter) version() pep440.Version { return pep440.Release(i.Version...) }

// compileBytecode writes the bytecode for dir now, because the tree is read-only afterwards.
func (scratch scratchDir) compileBytecode(ctx context.Context, dir string) error {
	_, err := scratch.run(ctx, scratch.python.Path, append(isolationFlags(), "-W", "ignore", "-c", compileScript, dir)...)
	if err != nil {
		return fmt.Errorf("compiling bytecode: %w", err)
	}
	return nil
}
