package plan

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan/inventory"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/plan/supply"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// Review is a plan for the repository alone, the same on every machine: it
// checks the lock and the committed client files against the stack, and with a
// ref shows how this checkout differs from that commit.
func (w *Workspace) Review(ctx context.Context, ref string) (Report, error) {
	w = w.nowhere()
	head, err := w.checkedOut(ctx, false)
	if err != nil {
		return Report{}, err
	}
	base, findings := head, head.outdatedLock()
	if ref != "" {
		var unreadable []finding.Finding
		base, unreadable, err = w.committed(ctx, ref, head)
		if err != nil {
			return Report{}, err
		}
		findings = append(findings, unreadable...)
	}
	dossiers, err := w.provedAgain(ctx, head.Desired, base.Desired)
	if err != nil {
		return Report{}, err
	}
	unconfirmed, err := w.confirmModules(ctx, head.config, base.Modules)
	if err != nil {
		return Report{}, err
	}
	changes, err := w.between(base, head, dossiers)
	if err != nil {
		return Report{}, err
	}
	files, err := w.outdatedFiles(ctx, head, base.Rules)
	if err != nil {
		return Report{}, err
	}
	judged := head.judged(dossiers, base.Captures, state.Record{})
	verdicts := head.Rules.JudgeAlso(*base.Rules, judged, w.Supply.Now)
	for i, found := range verdicts {
		// A lock that hides a builder would switch off the checks on the next one.
		dossier := dossiers[found.Address.Name()]
		if found.Rule == finding.ProvenanceUnlocked && found.Waiver == nil && dossier.New {
			verdicts[i].Severity = forVerify(found, *dossier.Evidence)
		}
	}
	report := NewReport(changes, slices.Concat(findings, unconfirmed, files, verdicts))
	report.Base, report.Tools = ref, head.Rules.Loads(judged)
	report.sortByRisk()
	return report, nil
}

// provedAgain takes no cached answer for a pin that the base does not have.
func (w *Workspace) provedAgain(ctx context.Context, head, base Desired) (map[string]policy.ServerEvidence, error) {
	asked := inquiries(head, Selection{}, base.Pins, base.Pins)
	for name, one := range asked {
		if one.freshness == supply.Anew && !w.Offline {
			one.freshness = supply.Strict
		}
		one.arrives = one.arrives && !w.Offline
		asked[name] = one
	}
	return w.dossiers(ctx, asked)
}

// outdatedLock reports all that "mcpm lock" would have to change.
func (s side) outdatedLock() []finding.Finding {
	problems := mismatches(s.config, s.resolver)
	for _, name := range s.uncaptured() {
		if _, stale := s.resolver.Current.Captures()[name]; stale || s.tracked(name) {
			problems = append(problems, "the tools of "+addr.Server(name).String()+" are not captured as it now is")
		}
	}
	for _, name := range keysOf(s.resolver.Current.Captures()) {
		if _, used := s.Recipes[name]; !used {
			problems = append(problems, "the capture of "+addr.Server(name).String()+" is no longer used")
		}
	}
	if len(problems) == 0 {
		return nil
	}
	return []finding.Finding{{
		Rule: finding.LockOutdated, Severity: finding.Error, Address: addr.Stack(s.config.Name), Output: problems,
		Message: lock.FileName + " does not match the stack", Remedy: `Run "mcpm lock" and commit the result.`,
	}}
}

// outdatedFiles plans the project's client files as a fresh clone would, and takes any change for a fault.
func (w *Workspace) outdatedFiles(ctx context.Context, head side, earlier *policy.Rules) ([]finding.Finding, error) {
	desired := Desired{Record: state.NewRecord(w.Root(), head.config.Name), Rules: head.Rules.ForFiles(*earlier)}
	desired.Record.Servers = head.Record.Servers
	for path, file := range head.files {
		if file.InRepo && !w.Repo.Ignores(ctx, path) {
			desired.Record.Files[path] = file
		}
	}
	seen, err := w.observe(ctx, desired, pinning.Current{}, Selection{}, false)
	if err != nil {
		return nil, err
	}
	if desired.unmanaged() != stack.Ignore {
		seen.Configured = w.committedServers(ctx, seen.Configured)
	}
	planned := Diff(desired, seen, Selection{})
	findings := slices.DeleteFunc(planned.Findings, func(f finding.Finding) bool {
		return !strings.HasPrefix(string(f.Rule), "MCP-")
	})
	for _, change := range planned.Changes {
		if change.Address.Kind() != addr.KindClient {
			continue
		}
		file, _ := disk.Within(w.Repo.Top, change.File())
		problem := map[Action]string{Create: "is missing from", Delete: "should not be in"}[change.Action]
		if problem == "" {
			problem = "is not as the stack has it in"
		}
		findings = append(findings, finding.Finding{
			Rule: finding.ClientFileOutdated, Severity: finding.Error, Address: change.Address,
			Message: fmt.Sprintf("%s %s %s", change.Address, problem, file), Remedy: `Run "mcpm apply" and commit that file.`,
		})
	}
	return findings, nil
}

// committedServers adds the files of all other clients, so that a change cannot hide
// a server by taking its client out of the stack. It leaves out what git ignores.
func (w *Workspace) committedServers(ctx context.Context, found inventory.Inventory) inventory.Inventory {
	others := inventory.Read(w.Root(), slices.DeleteFunc(clients.Sources(w.Machine, stack.ScopeProject, w.Root()),
		func(source clients.Source) bool {
			resolved, _ := w.Repo.Resolve(source.Path) // The inventory reports a bad link.
			return slices.ContainsFunc(found.Files, func(file inventory.File) bool {
				return file.Path == source.Path || resolved != "" && file.Resolved == resolved
			})
		}))
	found.Files = slices.DeleteFunc(append(found.Files, others.Files...), func(file inventory.File) bool {
		return !file.Exists || w.Repo.Ignores(ctx, file.Path)
	})
	found.Entries = slices.DeleteFunc(append(found.Entries, others.Entries...), func(e inventory.Entry) bool {
		return !slices.ContainsFunc(found.Files, func(file inventory.File) bool { return file.Path == e.File.Path })
	})
	return found
}

// sortByRisk puts first what a reviewer must not miss.
func (r Report) sortByRisk() {
	worst := map[addr.Address]finding.Severity{}
	for _, found := range r.Findings { // The gravest come last.
		worst[found.Address] = found.Severity
	}
	rank := func(c Change) int {
		before, _ := c.Before.(*ServerObject)
		after, isServer := c.After.(*ServerObject)
		return slices.Index([]bool{
			worst[c.Address] == finding.Error && c.Address.Kind() == addr.KindServer,
			len(c.Wider) > 0,
			isServer && before != nil &&
				(before.Source != after.Source || before.Provenance.Builder != after.Provenance.Builder),
			isServer && worst[c.Address] == finding.Warning,
			c.Tools != nil,
			isServer,
			true,
		}, true)
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return rank(a) - rank(b) })
}
