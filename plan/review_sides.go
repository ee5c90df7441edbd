package plan

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpm/guard/confine"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/diag"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// side is a stack and its lock at one commit, with nothing of this machine in its record.
type side struct {
	Desired
	config   Config
	resolver pinning.Resolver
	files    map[string]state.File
}

// nowhere returns the workspace as on a machine that has never applied, and has no client and no setting. It keeps
// its cache.
func (w *Workspace) nowhere() *Workspace {
	bare := *w
	bare.Machine.Home = filepath.Join(filepath.VolumeName(w.Root())+string(filepath.Separator), "mcpm-no-home")
	bare.Machine.Getenv, bare.Home = func(string) string { return "" }, state.DefaultHome(bare.Machine.Home)
	bare.Checkout.Home, bare.support = bare.Home, func() confine.Support {
		return confine.Support{Level: confine.Namespaces}
	}
	return &bare
}

// checkedOut resolves what is not locked, unless the lock must match.
func (w *Workspace) checkedOut(ctx context.Context, mustMatch bool) (s side, err error) {
	file, err := w.StackFile()
	if err != nil {
		return side{}, err
	}
	if _, err := w.LocalFile(ctx); err != nil { // A tracked one would change what runs.
		return side{}, err
	}
	modules := w.moduleResolver(false)
	modules.Fetch = !mustMatch
	s.config, err = newModuleShelf(modules).evaluateShared(ctx, file)
	if err != nil {
		return side{}, err
	}
	current, err := modules.Current()
	if err != nil {
		return side{}, err
	}
	s.resolver = w.resolver(s.config, current, false)
	if problems := mismatches(s.config, s.resolver); mustMatch && len(problems) > 0 {
		return side{}, mismatchError("", problems)
	}
	s.Desired, err = w.resolve(ctx, s.config, s.resolver, s.config.Servers)
	return w.portable(s), err
}

// committed reads the nearest stack at a ref. One that is absent or broken
// counts as empty, so that the change which adds or repairs it can be reviewed.
func (w *Workspace) committed(ctx context.Context, ref string, head side) (side, []finding.Finding, error) {
	empty := side{
		Desired: Desired{
			Record: state.NewRecord(string(stack.RefRoot.Text()), head.config.Name),
			Rules:  &policy.Rules{Guards: head.Rules.Guards},
		},
		config: Config{Stack: &stack.Stack{}},
	}
	// The one default that refuses must not keep a first stack from saying otherwise.
	empty.Rules.Policy.Advisories = head.Rules.Policy.Advisories
	revision, err := w.Repo.Revision(ctx, ref)
	if err != nil {
		return side{}, nil, err
	}
	var files map[string][]byte
	var dir string
	for dir = range disk.Upward(w.Root()) {
		files, err = revision.Files(ctx, dir, stack.FileName, lock.FileName, lock.DirName)
		if err != nil {
			return side{}, nil, fmt.Errorf("cannot read the stack at %s: %w", ref, err)
		}
		if files[stack.FileName] != nil || dir == w.Repo.Top {
			break
		}
	}
	if files[stack.FileName] == nil {
		return empty, nil, nil
	}
	base, err := w.sideOf(ctx, files, func(folder string) ([]byte, error) {
		found, err := revision.Files(ctx, filepath.Join(dir, filepath.FromSlash(folder)), stack.ModuleFileName)
		return found[stack.ModuleFileName], err
	})
	if err == nil {
		return base, nil, nil
	}
	if base.config.Rules != nil {
		empty.Rules = base.config.Rules
	}
	return empty, []finding.Finding{{
		Rule: finding.BaseUnreadable, Severity: finding.Warning, Address: addr.Stack(head.config.Name),
		Output:  strings.Split(strings.TrimSpace(err.Error()), "\n"),
		Message: "the stack or the lock at " + ref + " cannot be read, so all is shown as new", Remedy: "Review all of it.",
	}}, nil
}

// sideOf resolves nothing: a server that the commit had not locked is left out.
func (w *Workspace) sideOf(
	ctx context.Context, files map[string][]byte, readFolder func(string) ([]byte, error),
) (s side, err error) {
	// A module is fetched if it must be, since without it the base would have no policy.
	modules := w.moduleResolver(true)
	modules.Fetch, modules.ReadFolder, modules.Current = true, readFolder, sync.OnceValues(func() (pinning.Current, error) {
		return pinning.From(files)
	})
	s.config, err = newModuleShelf(modules).evaluateShared(ctx, diag.File{
		Name: stack.FileName, Data: files[stack.FileName],
	})
	if err != nil {
		return side{}, err
	}
	current, err := modules.Current()
	if err != nil {
		return s, err
	}
	s.resolver = w.resolver(s.config, current, true)
	s.Desired, err = w.desire(s.config, current.Set())
	if err == nil {
		s.Desired, err = s.keepCaptures(s.resolver)
	}
	return w.portable(s), err
}

// portable takes out of a record what differs between machines, and gives the paths their names back.
func (w *Workspace) portable(s side) side {
	home := strings.NewReplacer(string(stack.Literal(w.Machine.Home)), string(stack.RefHome.Text()))
	named := func(text stack.Text) stack.Text { return stack.Text(home.Replace(string(text))) }
	record := &s.Record
	s.files, record.Files, record.Root = record.Files, map[string]state.File{}, string(stack.RefRoot.Text())
	for name, server := range record.Servers {
		server.Program, server.Network = "", state.Network{}
		record.Servers[name] = server.WithTexts(named)
	}
	for name, secret := range record.Secrets {
		secret.Program, secret.Command = "", state.Server{Command: secret.Command}.WithTexts(named).Command
		record.Secrets[name] = secret
	}
	for name, guard := range record.Guards {
		guard.Judge.Program, guard.Judge.Command = "", state.Server{Command: guard.Judge.Command}.WithTexts(named).Command
		record.Guards[name] = guard
	}
	for name, block := range record.Confines {
		for _, grants := range [][]state.Grant{block.Read, block.Write} {
			for i, grant := range grants {
				grants[i] = state.Grant{Path: named(grant.Path), Target: named(grant.Target)}
			}
		}
		block.Level, block.Runtimes = "", nil
		record.Confines[name] = block
	}
	for i, place := range record.Hidden {
		record.Hidden[i] = home.Replace(place)
	}
	record.Hidden = slices.Clip(record.Hidden)
	return s
}
