package npm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"mcpm/spec/printable"
)

// project is a scratch folder for npm to work in. It has a package.json, so
// npm takes no folder above it for the project or reads that one's .npmrc.
type project struct {
	dir string
	npm string
}

func (s *Source) newProject(dependencies needs) (*project, error) {
	program, err := s.environ.findNPM()
	if err != nil {
		return nil, err
	}
	parent, err := filepath.Abs(filepath.Join(s.cacheDir, "work"))
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	packageJSON, err := json.Marshal(entry{Name: projectName, needs: dependencies})
	if err != nil {
		return nil, err
	}
	p := &project{npm: program}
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

func (p *project) path(name string) string { return filepath.Join(p.dir, name) }

func (p *project) write(name string, data []byte) error {
	return os.WriteFile(p.path(name), data, 0o600)
}

// remove may leave something behind, but only inside the cache.
func (p *project) remove() { _ = os.RemoveAll(p.dir) }

// run returns what npm prints. The arguments must be constants, because on
// Windows cmd.exe interprets them; all else goes in env or in a file.
func (p *project) run(ctx context.Context, env environ, arguments ...string) ([]byte, error) {
	// Without --no-workspaces, npm would look above the folder for a workspace root.
	command := exec.CommandContext(ctx, p.npm,
		slices.Concat(arguments, []string{"--json", "--no-workspaces", "--no-update-notifier", "--logs-max=0"})...)
	command.Dir = p.dir
	command.Env = slices.Concat(env, environ{
		settingPrefix + "cache=" + p.path("cache"),
		settingPrefix + "logs_dir=" + p.path("logs"),
		"NODE_COMPILE_CACHE=" + filepath.Join(filepath.Dir(p.dir), "compiled"),
	})
	command.WaitDelay = time.Second
	output, err := command.Output()
	if err != nil {
		return nil, cmp.Or(ctx.Err(), failure(output, err))
	}
	return output, nil
}

// npmError is npm's own account of a failure.
type npmError struct {
	Code    string `json:"code"`
	Summary string `json:"summary"`
}

func (e *npmError) Error() string {
	return fmt.Sprintf("npm failed with %s: %s", printable.Line(e.Code), printable.Line(e.Summary))
}

// failure leaves out npm's standard error, where it may quote its settings.
func failure(output []byte, exit error) error {
	report := as[struct {
		Error *npmError `json:"error"`
	}](output)
	if report.Error == nil {
		return fmt.Errorf("npm failed (%w)", exit)
	}
	return report.Error
}
