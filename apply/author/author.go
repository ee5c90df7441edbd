// Package author writes the stack's own files for init, add, remove, import and fmt, and publishes modules. Package
// edit produces the new text, and this package validates and saves that text.
package author

import (
	"bytes"
	"context"
	"path/filepath"
	"strings"

	"mcpm/plan/config"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/edit"
)

// Remove deletes the block of a server or a skill, given its name or address, and the blocks that only it used. It
// returns the addresses of the deleted blocks. It also works on an invalid stack, because removing the block may fix
// the stack.
func Remove(
	ctx context.Context, ws *workspace.Workspace, name string,
) (removed addr.Address, alsoRemoved []string, err error) {
	file, err := config.StackFile(ws)
	if err != nil {
		return removed, nil, err
	}
	skill, isSkill := strings.CutPrefix(name, "skill.")
	if isSkill || edit.Declares(file, "skill", name) && !edit.Declares(file, "server", name) {
		removed = addr.Skill(skill)
		file.Data, alsoRemoved, err = edit.RemoveSkill(file, skill)
	} else {
		removed = addr.Server(strings.TrimPrefix(name, "server."))
		local, _ := config.LocalFile(ctx, ws) // A file that mcpm refuses to read sets no variable.
		file.Data, alsoRemoved, err = edit.RemoveServer(file, local, removed.Name())
	}
	if err != nil {
		return removed, nil, err
	}
	return removed, alsoRemoved, save(ws, file)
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

// fileToExtend reads the stack file, or returns a new one for a personal stack that does not exist yet.
func fileToExtend(ws *workspace.Workspace) (diag.File, error) {
	if ws.Personal && !ws.HasStack() {
		return newPersonalStack(ws), nil
	}
	return config.StackFile(ws)
}

// save writes a file in the stack's folder. It refuses a link that leads out of the repository.
func save(ws *workspace.Workspace, file diag.File) error {
	path, err := ws.Repo.Resolve(filepath.Join(ws.Root(), file.Name))
	if err != nil {
		return err
	}
	return disk.Write(path, file.Data, disk.Shared)
}
