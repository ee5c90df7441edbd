// Package author writes the stack's own files for init, add, remove, import and fmt, and publishes modules. Package
// edit produces the new text, and this package validates and saves that text.
package author

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"mcpm/plan/config"
	"mcpm/plan/workspace"

	"mcpm/plan"
	"mcpm/providers/disk"
	"mcpm/spec/credential"
	"mcpm/spec/diag"
	"mcpm/spec/edit"
	"mcpm/spec/remedy"
)

// Add appends a server to the stack, unless the result would not be valid.
func Add(ctx context.Context, ws *workspace.Workspace, server edit.Server, vars map[string]string) error {
	for _, name := range server.Secrets() {
		if credential.In("", name) != "" {
			return remedy.With(errors.New("--secret was given what looks like a value"),
				"Give only the variable's name; \"mcpm secret set\" then asks for the value")
		}
	}
	file, err := config.StackFile(ws)
	if err != nil {
		return err
	}
	file.Data, err = edit.AddServer(file, server)
	if err != nil {
		return err
	}
	cfg, err := config.Evaluate(ctx, ws, file, vars)
	if err != nil {
		return err
	}
	if err := plan.Validate(ws, cfg); err != nil {
		return err
	}
	if locations := cfg.Rules.Servers[server.Name].Credentials; len(locations) > 0 {
		return remedy.With(
			fmt.Errorf("%s holds what looks like a credential, and the stack is meant to be committed", locations[0]),
			"Use --secret VARIABLE, and then \"mcpm secret set\"")
	}
	return save(ws, file)
}

// Remove deletes a server's block. It also works on an invalid stack, because removing the block may fix the stack.
func Remove(ws *workspace.Workspace, name string) error {
	file, err := config.StackFile(ws)
	if err != nil {
		return err
	}
	file.Data, err = edit.RemoveServer(file, name)
	if err != nil {
		return err
	}
	return save(ws, file)
}

// Format returns the names of the stack files that are not formatted. If write is true, it also formats them.
func Format(ctx context.Context, ws *workspace.Workspace, write bool) ([]string, error) {
	shared, err := config.StackFile(ws)
	if err != nil {
		return nil, err
	}
	local, err := config.LocalFile(ctx, ws)
	if err != nil {
		return nil, err
	}
	var changed []string
	for _, file := range []diag.File{shared, local} {
		formatted, err := edit.Format(file)
		if err != nil {
			return changed, err
		}
		if bytes.Equal(formatted, file.Data) {
			continue
		}
		if write {
			if err := save(ws, diag.File{Name: file.Name, Data: formatted}); err != nil {
				return changed, err
			}
		}
		changed = append(changed, file.Name)
	}
	return changed, nil
}

func save(ws *workspace.Workspace, file diag.File) error {
	path, err := ws.Repo.Resolve(filepath.Join(ws.Root(), file.Name))
	if err != nil {
		return err
	}
	return disk.Write(path, file.Data, disk.Shared)
}
