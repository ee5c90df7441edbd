package main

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

// app holds the state of one run of mcpm.
type app struct {
	// dir is the value of -C. After locate, it is the resolved working folder.
	dir string
	// personal is the value of -g.
	personal bool
	// deletedCheckout is the value of --gone: a deleted checkout to work on instead of dir.
	deletedCheckout string
	// forRollback makes the workspace lookup accept a folder that has no stack file but has an apply to roll back.
	forRollback bool
	help        bool
	autoApprove bool
	full        bool
	format      format
	host        workspace.Host
	// root is the stack's folder. Paths below it are printed as relative paths.
	root string
}

// locate finds mcpm's executable, its home and the working folder.
func (a *app) locate() (err error) {
	a.host.Executable, err = executable()
	if err != nil {
		return err
	}
	userHome, err := os.UserHomeDir()
	if err != nil {
		return remedy.With(fmt.Errorf("cannot find your home folder: %w", err), "Set HOME, or USERPROFILE on Windows")
	}
	a.host.Machine = clients.Machine{OS: runtime.GOOS, Home: userHome, Getenv: os.Getenv}
	a.host.Track = newTracker()
	a.host.Home = state.DefaultHome(userHome)
	if customHome := os.Getenv(state.HomeVariable); customHome != "" {
		a.host.Home = state.Home(filepath.Clean(customHome))
	}
	// A relative home would change with the working folder, and a repository could supply its contents.
	if !filepath.IsAbs(string(a.host.Home)) {
		return remedy.With(fmt.Errorf("mcpm's home %s is not an absolute path", a.host.Home),
			"Correct %s, or HOME if that is not set", state.HomeVariable)
	}
	if a.dir != "" {
		if err := os.Chdir(a.dir); err != nil {
			return remedy.With(err, "Give -C a folder that exists")
		}
	}
	a.dir, err = os.Getwd()
	if err != nil {
		return err
	}
	a.dir, err = disk.Resolve(a.dir)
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

func (a *app) workspace() (*workspace.Workspace, error) {
	if a.deletedCheckout != "" {
		root, err := filepath.Abs(a.deletedCheckout)
		if err != nil {
			return nil, err
		}
		return a.host.ForDeletedCheckout(root)
	}
	find := a.host.Find
	if a.forRollback {
		find = a.host.FindForRollback
	}
	if a.personal {
		find = func(string) (*workspace.Workspace, error) { return a.host.FindPersonal() }
	}
	ws, err := find(a.dir)
	if err == nil {
		a.root = ws.Root()
	}
	return ws, err
}

// workspaceOrRepo is for the commands that need no stack.
func (a *app) workspaceOrRepo() (*workspace.Workspace, error) {
	if a.personal {
		return a.personalWorkspace()
	}
	return a.host.FindOrRepo(a.dir), nil
}

// personalWorkspace returns the workspace of the personal stack, which need not exist yet.
func (a *app) personalWorkspace() (*workspace.Workspace, error) {
	ws, err := a.host.AtPersonal()
	if err == nil {
		a.root = ws.Root()
	}
	return ws, err
}

// onServer returns an action whose first operand is a server, as [STACK/]SERVER. With -g, it is the personal stack's.
func (a *app) onServer(work func(ctx context.Context, target string, otherOperands []string) error) action {
	return func(ctx context.Context, operands []string) error {
		target := strings.TrimPrefix(operands[0], string(addr.KindServer)+".")
		if a.personal && !strings.Contains(target, "/") {
			ws, err := a.workspace()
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

// inWorkspace returns an action that finds the stack's workspace and then calls work.
func (a *app) inWorkspace(work func(context.Context, *workspace.Workspace, []string) error) action {
	return func(ctx context.Context, operands []string) error {
		ws, err := a.workspace()
		if err != nil {
			return err
		}
		return work(ctx, ws, operands)
	}
}
