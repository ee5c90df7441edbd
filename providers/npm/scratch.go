package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"mcpm/providers/npm/lenient"
	"mcpm/providers/npm/npmrc"
	"mcpm/providers/npm/pkglock"
	"mcpm/providers/process"
	"mcpm/providers/variables"
	"mcpm/spec/printable"
)

// scratchProject is a temporary folder in which npm runs. It has its own package.json, so that npm does not treat a
// parent folder as the project and read that folder's .npmrc.
type scratchProject struct {
	dir string
	npm string
}

func (s *Source) newScratchProject(dependencies pkglock.Requirements) (*scratchProject, error) {
	program, found := variables.Program(s.environ, "npm")
	if !found {
		return nil, errors.New("npm is not on the PATH; install Node.js, which comes with npm, and try again")
	}
	parent, err := filepath.Abs(filepath.Join(s.cacheDir, "work"))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	packageJSON, err := json.Marshal(pkglock.Entry{Name: pkglock.ProjectName, Requirements: dependencies})
	if err != nil {
		return nil, err
	}
	p := &scratchProject{npm: program}
	p.dir, err = os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	if err := p.write("package.json", packageJSON); err != nil {
		p.remove()
		return nil, err
	}
	return p, nil
}

func (p *scratchProject) path(name string) string { return filepath.Join(p.dir, name) }

func (p *scratchProject) write(name string, data []byte) error {
	return os.WriteFile(p.path(name), data, 0o600)
}

// remove deletes the folder. A failure is ignored, because the leftovers are inside the cache.
func (p *scratchProject) remove() { _ = os.RemoveAll(p.dir) }

// run runs npm and returns its standard output.
func (p *scratchProject) run(ctx context.Context, env npmrc.Environ, arguments ...string) ([]byte, error) {
	// Without --no-workspaces, npm would look above the folder for a workspace root.
	command := exec.CommandContext(ctx, p.npm,
		slices.Concat(arguments, []string{"--json", "--no-workspaces", "--no-update-notifier", "--logs-max=0"})...)
	command.Dir = p.dir
	command.Env = slices.Concat(env, npmrc.Environ{
		npmrc.SettingPrefix + "cache=" + p.path("cache"),
		npmrc.SettingPrefix + "logs_dir=" + p.path("logs"),
		"NODE_COMPILE_CACHE=" + filepath.Join(filepath.Dir(p.dir), "compiled"),
	})
	command.WaitDelay = time.Second
	output, err := process.Output(command)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), runError(output, err))
	}
	return output, nil
}

// npmError is a failure as npm reports it in JSON.
type npmError struct {
	Code    string `json:"code"`
	Summary string `json:"summary"`
}

func (e *npmError) Error() string {
	return fmt.Sprintf("npm failed with %s: %s", printable.Line(e.Code), printable.Line(e.Summary))
}

// runError returns the error for a failed run of npm. It omits npm's standard error, which may quote the user's
// settings.
func runError(output []byte, exit error) error {
	report := lenient.DecodeOrZero[struct {
		Error *npmError `json:"error"`
	}](output)
	if report.Error == nil {
		return fmt.Errorf("npm failed (%w)", exit)
	}
	return report.Error
}
