package plan

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// readBase sets the review's base to the nearest stack at a git ref. A stack that is absent or broken counts as empty,
// so that the pull request which adds or repairs it can be reviewed.
func readBase(ctx context.Context, r *resource.Review, ref string, head resource.Desired) error {
	ws := r.Workspace
	r.Base = resource.Desired{
		Record: state.NewRecord(head.Record.Root, head.Stack.Name),
		Rules:  head.Rules.ForEmptyBase(),
		Stack:  &stack.Stack{},
	}
	revision, err := ws.Repo.Revision(ctx, ref)
	if err != nil {
		return err
	}
	var files map[string][]byte
	var dir string
	for dir = range disk.SelfAndParents(ws.Root()) {
		files, err = revision.Files(ctx, dir, stack.FileName, lock.FileName, lock.DirName)
		if err != nil {
			return fmt.Errorf("cannot read the stack at %s: %w", ref, err)
		}
		if files[stack.FileName] != nil || dir == ws.Repo.Top {
			break
		}
	}
	if files[stack.FileName] == nil {
		return nil
	}
	const repair = true
	modules := config.ModuleResolver(ws, repair)
	modules.Fetch = true // Without its modules, the base would lack their policies.
	modules.Current = sync.OnceValues(func() (pinning.Current, error) { return pinning.FromFiles(files) })
	modules.ReadFolder = func(folder string) ([]byte, error) {
		found, err := revision.Files(ctx, filepath.Join(dir, filepath.FromSlash(folder)), stack.ModuleFileName)
		return found[stack.ModuleFileName], err
	}
	if err := declareBase(ctx, r, diag.File{Name: stack.FileName, Data: files[stack.FileName]}, modules); err != nil {
		r.Findings = append(r.Findings, finding.Finding{
			Rule: finding.BaseUnreadable, Severity: finding.Warning, Address: addr.Stack(head.Stack.Name),
			Message: "the stack or the lock at " + ref + " cannot be read, so everything is shown as new",
			Output:  strings.Split(strings.TrimSpace(err.Error()), "\n"), Remedy: "Review all of it.",
		})
	}
	return nil
}

// declareBase sets the review's base from a stack file and its lock. It asks no registry, so a resource that the
// base commit had not locked is left out. If only the lock is broken, the base keeps its policy.
func declareBase(ctx context.Context, r *resource.Review, file diag.File, modules pinning.ModuleResolver) error {
	in, err := loadDefaults(ctx, r.Workspace, file, modules)
	r.Base.Rules = cmp.Or(in.config.Rules, r.Base.Rules)
	if err != nil {
		return err
	}
	base, err := in.desiredFrom(resource.ContentsOf(in.resolver.Current).AsPinned())
	if err == nil {
		r.Base = base
	}
	return err
}
