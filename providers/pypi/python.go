package pypi

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"mcpm/providers/pypi/pep440"
	"mcpm/providers/pypi/uvconfig"
	"mcpm/providers/variables"
	"mcpm/spec/remedy"
)

const describeScript = `import json, sys
kind = "%s %d.%d%s" % (sys.implementation.name, *sys.version_info[:2], getattr(sys, "abiflags", ""))
print(json.dumps({"path": sys.executable, "version": sys.version_info[:3], "kind": kind}))`

// compileScript compiles a folder to bytecode. mcpm's store verifies the sources, so Python need not check that the
// bytecode is up to date. A file that does not compile is ignored, because packages ship templates and tests that
// nothing imports.
const compileScript = `import compileall, py_compile, sys
compileall.compile_dir(sys.argv[1], stripdir=sys.argv[1], force=True, quiet=2, workers=0,
                       invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)`

// interpreter describes the Python on the user's PATH, as reported by describeScript.
type interpreter struct {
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

// pythonStamp identifies the interpreter on the PATH without starting it. It returns "" if there is none.
func pythonStamp(e uvconfig.Environ) string {
	program, found := variables.Program(e, pythonName())
	if !found {
		return ""
	}
	target, linkErr := filepath.EvalSymlinks(program)
	info, statErr := os.Stat(program)
	if linkErr != nil || statErr != nil {
		return program
	}
	return fmt.Sprint(target, " ", info.Size(), info.ModTime().Unix())
}

func (scratch scratchDir) describePython(ctx context.Context) (interpreter, error) {
	program, found := variables.Program(scratch.environ, pythonName())
	if !found {
		return interpreter{}, remedy.With(fmt.Errorf("%s is not on the PATH", pythonName()),
			"Install Python %s or newer, and try again", oldestPython())
	}
	output, err := scratch.run(ctx, program, append(isolationFlags(), "-c", describeScript)...)
	var python interpreter
	if err == nil {
		err = json.Unmarshal(output, &python)
	}
	if err != nil {
		return interpreter{}, remedy.With(fmt.Errorf("asking %s for its version: %w", program, err),
			"Put a working Python first on the PATH")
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
