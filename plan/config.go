package plan

import (
	"context"
	"fmt"
	"path/filepath"

	"mcpm/plan/policy"
	"mcpm/plan/supply"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/spec/diag"
	"mcpm/spec/stack"
)

// Config is an evaluated stack and the files that it came from.
type Config struct {
	*stack.Stack
	Rules *policy.Rules
	files []diag.File
}

// StackFile reads stack.hcl.
func (w *Workspace) StackFile() (diag.File, error) {
	file, err := w.Repo.Read(filepath.Join(w.Root(), stack.FileName))
	if err == nil && !file.Exists {
		err = fmt.Errorf("%s is gone\nRestore it, or run \"mcpm destroy\" to remove what was applied from it", file.Path)
	}
	return diag.File{Name: stack.FileName, Data: file.Data}, err
}

// LocalFile reads stack.local.hcl; its data is nil if there is none.
func (w *Workspace) LocalFile(ctx context.Context) (diag.File, error) {
	path := filepath.Join(w.Root(), stack.LocalFileName)
	local := diag.File{Name: stack.LocalFileName}
	if !disk.Exists(path) {
		return local, nil
	}
	// This file may do what the stack may not, so it must not arrive with a pull.
	tracked, err := w.Repo.Tracks(ctx, path)
	if err != nil {
		return local, err
	}
	if tracked {
		return local, fmt.Errorf("%s is tracked by git, but holds one person's choices\nRun \"git rm --cached %[1]s\" and add it to .gitignore", stack.LocalFileName)
	}
	file, err := w.Repo.Read(path)
	local.Data = file.Data
	return local, err
}

// Load evaluates the stack with the values given by --var.
func (w *Workspace) Load(ctx context.Context, vars map[string]string) (Config, error) {
	file, err := w.StackFile()
	if err != nil {
		return Config{}, err
	}
	return w.Evaluate(ctx, file, vars)
}

// Evaluate is [Workspace.Load] for a stack file that is not written yet.
func (w *Workspace) Evaluate(ctx context.Context, file diag.File, vars map[string]string) (Config, error) {
	local, err := w.LocalFile(ctx)
	if err != nil {
		return Config{}, err
	}
	known := map[string]bool{}
	for _, client := range clients.All() {
		known[client.ID] = client.HasProjectScope()
	}
	evaluated, err := stack.Evaluate(stack.Options{
		Stack:   file,
		Local:   local,
		Vars:    vars,
		Getenv:  w.Machine.Getenv,
		Clients: known,
		Sources: supply.Checks,
	})
	if err != nil {
		return Config{}, err
	}
	return Config{Stack: evaluated, Rules: policy.NewRules(evaluated, string(file.Data)), files: []diag.File{file, local}}, nil
}

// Validate finds what evaluation cannot know: a path that leaves the
// repository, or a server that one of its clients cannot take.
func (w *Workspace) Validate(config Config) error {
	_, err := w.desire(config, nil)
	return err
}
