package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/remedy"
)

// App holds the state of one run of mcpm.
type App struct {
	// Dir is the value of -C. After locate, it is the resolved working folder.
	Dir string
	// Personal is the value of -g.
	Personal bool
	// DeletedCheckout is the value of --gone: a deleted checkout to work on instead of Dir.
	DeletedCheckout string
	// ForRollback makes the workspace lookup accept a folder that has no stack file but has an apply to roll back.
	ForRollback bool
	// Format is the value of --format.
	Format Format
	// Host describes this machine and this installation of mcpm.
	Host workspace.Host
	// Root is the stack's folder. Paths below it are printed as relative paths.
	Root string

	// These are the values of --help, --auto-approve and --full.
	help, autoApprove, full bool
	version                 func() string
	groups                  []Group
}

// locate finds mcpm's executable, its home and the working folder.
func (a *App) locate() (err error) {
	a.Host.Executable, err = executable()
	if err != nil {
		return err
	}
	userHome, err := os.UserHomeDir()
	if err != nil {
		return remedy.With(fmt.Errorf("cannot find your home folder: %w", err), "Set HOME, or USERPROFILE on Windows")
	}
	a.Host.Machine = clients.Machine{OS: runtime.GOOS, Home: userHome, Getenv: os.Getenv}
	a.Host.Track = newTracker()
	a.Host.Home = state.DefaultHome(userHome)
	if customHome := os.Getenv(state.HomeVariable); customHome != "" {
		a.Host.Home = state.Home(filepath.Clean(customHome))
	}
	// A relative home would change with the working folder, and a repository could supply its contents.
	if !filepath.IsAbs(string(a.Host.Home)) {
		return remedy.With(fmt.Errorf("mcpm's home %s is not an absolute path", a.Host.Home),
			"Correct %s, or HOME if that is not set", state.HomeVariable)
	}
	if a.Dir != "" {
		if err := os.Chdir(a.Dir); err != nil {
			return remedy.With(err, "Give -C a folder that exists")
		}
	}
	a.Dir, err = os.Getwd()
	if err != nil {
		return err
	}
	a.Dir, err = disk.Resolve(a.Dir)
	return err
}

// executable returns mcpm's own path. It prefers the path by which mcpm was called, because a package manager keeps
// that symlink stable while each upgrade changes its target.
func executable() (string, error) {
	actual, err := os.Executable()
	if err != nil {
		return "", err
	}
	invokedPath, _ := exec.LookPath(os.Args[0])
	invokedPath, err = filepath.Abs(invokedPath)
	if err == nil && disk.SameFile(invokedPath, actual) {
		return invokedPath, nil
	}
	return actual, nil
}

// Workspace returns the workspace that the global flags and the working folder select.
func (a *App) Workspace() (*workspace.Workspace, error) {
	if a.DeletedCheckout != "" {
		root, err := filepath.Abs(a.DeletedCheckout)
		if err != nil {
			return nil, err
		}
		return a.Host.ForDeletedCheckout(root)
	}
	find := a.Host.Find
	if a.ForRollback {
		find = a.Host.FindForRollback
	}
	if a.Personal {
		find = func(string) (*workspace.Workspace, error) { return a.Host.FindPersonal() }
	}
	ws, err := find(a.Dir)
	if err == nil {
		a.Root = ws.Root()
	}
	return ws, err
}

// WorkspaceOrRepo is like [App.Workspace], but falls back on the enclosing repository if there is no stack.
func (a *App) WorkspaceOrRepo() (*workspace.Workspace, error) {
	if a.Personal {
		return a.PersonalWorkspace()
	}
	return a.Host.FindOrRepo(a.Dir), nil
}

// PersonalWorkspace returns the workspace of the personal stack, which need not exist yet.
func (a *App) PersonalWorkspace() (*workspace.Workspace, error) {
	ws, err := a.Host.AtPersonal()
	if err == nil {
		a.Root = ws.Root()
	}
	return ws, err
}

// OnServer returns an action whose first operand is a server, as [STACK/]SERVER. With -g, the server is looked up in
// the personal stack.
func (a *App) OnServer(work func(ctx context.Context, target string, otherOperands []string) error) Action {
	return func(ctx context.Context, operands []string) error {
		target := strings.TrimPrefix(operands[0], string(addr.KindServer)+".")
		if a.Personal && !strings.Contains(target, "/") {
			ws, err := a.Workspace()
			if err != nil {
				return err
			}
			record, err := ws.Checkout.Record()
			if err == nil && !record.Applied() {
				err = remedy.With(errors.New("your personal stack has not been applied"), `Run "mcpm -g apply"`)
			}
			if err != nil {
				return err
			}
			target = record.Stack + "/" + target
		}
		return work(ctx, target, operands[1:])
	}
}

// InWorkspace returns an action that finds the stack's workspace and then calls work.
func (a *App) InWorkspace(work func(context.Context, *workspace.Workspace, []string) error) Action {
	return func(ctx context.Context, operands []string) error {
		ws, err := a.Workspace()
		if err != nil {
			return err
		}
		return work(ctx, ws, operands)
	}
}
