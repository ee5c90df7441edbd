package config

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"

	"mcpm/plan/pinning"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// StackFile reads stack.hcl.
func StackFile(ws *workspace.Workspace) (diag.File, error) {
	file, err := ws.Repo.Read(filepath.Join(ws.Root(), stack.FileName))
	if err == nil && !file.Exists {
		err = remedy.With(fmt.Errorf("%s is gone", file.Path),
			"Restore it, or run \"mcpm destroy\" to remove what was applied from it")
	}
	return diag.File{Name: stack.FileName, Data: file.Data}, err
}

// LocalFile reads stack.local.hcl. The data is nil if there is no such file.
func LocalFile(ctx context.Context, ws *workspace.Workspace) (diag.File, error) {
	path := filepath.Join(ws.Root(), stack.LocalFileName)
	localFile := diag.File{Name: stack.LocalFileName}
	if !disk.Exists(path) {
		return localFile, nil
	}
	// This file may name paths outside the repository, so it must never arrive with a git pull.
	tracked, err := ws.Repo.Tracks(ctx, path)
	if err != nil {
		return localFile, err
	}
	if tracked {
		return localFile, remedy.With(
			fmt.Errorf("%s is tracked by git, but holds one person's choices", stack.LocalFileName),
			"Run \"git rm --cached %s\" and add it to .gitignore", stack.LocalFileName)
	}
	file, err := ws.Repo.Read(path)
	localFile.Data = file.Data
	return localFile, err
}

// ModuleResolver returns a resolver that takes modules from the checkout and its lock. It fetches nothing unless the
// caller sets Fetch. With repair, it accepts a lock that is damaged or has merge markers.
func ModuleResolver(ws *workspace.Workspace, repair bool) pinning.ModuleResolver {
	return pinning.ModuleResolver{
		Sources: ws.Sources, Track: ws.Track, Repair: repair,
		Current: sync.OnceValues(func() (pinning.Current, error) { return pinning.Read(ws.Repo, ws.Root(), repair) }),
		ReadFolder: func(dir string) ([]byte, error) {
			file, err := ws.Repo.Read(filepath.Join(ws.Root(), filepath.FromSlash(dir), stack.ModuleFileName))
			if file.Exists && file.Data == nil {
				return []byte{}, err // Nil would mean that there is no such file.
			}
			return file.Data, err
		},
	}
}
