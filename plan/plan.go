package plan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan/pinning"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Options narrow a plan.
type Options struct {
	// Vars holds the values given by --var.
	Vars    map[string]string
	Targets []addr.Address
	// Frozen refuses a lock that does not match the stack.
	Frozen bool
	// Recheck compares each installed tree with its manifest, as an apply must.
	Recheck bool
}

// Plan is a changeset and what it was made from.
type Plan struct {
	Changeset
	Desired  Desired
	Observed Observed
	selected Selection
}

// Plan works out what would make this machine match the stack. Servers that
// are not locked yet are resolved, but the lock is not written.
func (w *Workspace) Plan(ctx context.Context, options Options) (Plan, error) {
	modules := w.moduleResolver(false)
	modules.Fetch = !options.Frozen
	config, resolver, err := w.openWith(ctx, options.Vars, modules)
	if err != nil {
		return Plan{}, err
	}
	var selected Selection
	if len(options.Targets) > 0 {
		applied, err := w.Checkout.Record()
		if err != nil {
			return Plan{}, err
		}
		selected, err = targeting(options.Targets, config.Stack, applied, w.Supply.Now)
		if err != nil {
			return Plan{}, err
		}
	}
	if options.Frozen {
		if problems := mismatches(config, resolver); len(problems) > 0 {
			return Plan{}, mismatchError(frozen, problems)
		}
	}
	return w.planSelected(ctx, config, resolver, selected, options)
}

// open reads the stack and its lock, which must hold its modules.
func (w *Workspace) open(ctx context.Context, vars map[string]string) (Config, pinning.Resolver, error) {
	return w.openWith(ctx, vars, w.moduleResolver(false))
}

func (w *Workspace) openWith(
	ctx context.Context, vars map[string]string, modules pinning.ModuleResolver,
) (Config, pinning.Resolver, error) {
	config, err := w.load(ctx, vars, modules)
	if err != nil {
		return Config{}, pinning.Resolver{}, err
	}
	current, err := modules.Current()
	return config, w.resolver(config, current, modules.Repair), err
}

func (w *Workspace) resolver(config Config, current pinning.Current, repair bool) pinning.Resolver {
	current.Carry(config.Servers)
	return pinning.Resolver{
		Current: current, Supply: w.Supply, Track: w.Track, Cutoff: config.Rules.Cutoff, Repair: repair,
	}
}

func (w *Workspace) planSelected(
	ctx context.Context, config Config, resolver pinning.Resolver, selected Selection, options Options,
) (Plan, error) {
	servers := slices.DeleteFunc(slices.Clone(config.Servers), func(server stack.Server) bool {
		return !selected.Has(addr.Server(server.Name))
	})
	desired, err := w.resolve(ctx, config, resolver, servers)
	if _, refused := errors.AsType[*finding.RefusalError](err); refused && w.Checkout.Interrupted() {
		return Plan{}, remedy.With(errors.New(interrupted+", and left the lock half written"), interruptedRemedy)
	}
	if err != nil {
		return Plan{}, err
	}
	desired.Frozen = options.Frozen
	if options.Frozen {
		if problems := desired.unpinnedGuards(); len(problems) > 0 {
			return Plan{}, mismatchError(frozen, problems)
		}
	}
	return w.compare(ctx, desired, resolver.Current, selected, options.Recheck)
}

// resolve pins the servers, and returns what the stack then calls for.
func (w *Workspace) resolve(
	ctx context.Context, config Config, resolver pinning.Resolver, servers []stack.Server,
) (Desired, error) {
	pins, err := resolver.Resolve(ctx, servers)
	if err != nil {
		return Desired{}, err
	}
	desired, err := w.desire(config, pins)
	if err != nil {
		return Desired{}, err
	}
	return desired.keepCaptures(resolver)
}

func (w *Workspace) compare(
	ctx context.Context, desired Desired, current pinning.Current, selected Selection, recheck bool,
) (Plan, error) {
	seen, err := w.observe(ctx, desired, current, selected, recheck)
	if err != nil {
		return Plan{}, err
	}
	return Plan{Changeset: Diff(desired, seen, selected), Desired: desired, Observed: seen, selected: selected}, nil
}

// PlanDestroy works out how to remove all that was applied. It needs no valid
// stack, and leaves the lock and the secrets' values alone.
func (w *Workspace) PlanDestroy(ctx context.Context) (Plan, error) {
	applied, err := w.Checkout.Record()
	if err != nil {
		return Plan{}, err
	}
	desired := Desired{Record: state.NewRecord(w.Root(), applied.Stack)}
	var servers []stack.Server
	if !applied.Applied() {
		// A fresh clone has no record, nor has a machine whose mcpm home was deleted, but entries are known by their shape.
		desired, servers, err = w.clientFiles(ctx)
		if err != nil {
			return Plan{}, err
		}
	}
	desired.destroys = true
	planned, err := w.compare(ctx, desired, pinning.Current{}, Selection{}, false)
	if err == nil && !applied.Applied() {
		planned.Report = NewReport(planned.Changes, append(planned.Findings, planned.unknownEntries(servers)...))
	}
	return planned, err
}

// unknownEntries names the entries of the stack's servers that a destroy with no record leaves, since they do not
// call mcpm.
func (p Plan) unknownEntries(servers []stack.Server) (findings []finding.Finding) {
	for path, file := range p.Desired.Record.Files {
		for _, server := range servers {
			entry := p.Observed.Files[path].Entry(server.EntryName)
			if entry == nil || startsServer(*entry, p.Record.Stack, server.Name) ||
				p.Observed.Claims[path].On(server.EntryName, entry) != nil {
				continue
			}
			findings = append(findings, finding.Finding{
				Rule: finding.EntryChanged, Severity: finding.Warning, Address: addr.Entry(file.Client, server.EntryName),
				Message: fmt.Sprintf("the entry %q in %s stays, because mcpm has no record of writing it", server.EntryName,
					path),
				Remedy: "Remove it in the client if it should go too.",
			})
		}
	}
	return findings
}

// clientFiles returns the files of the stack's clients, with no entry wanted in them, and the stack's servers.
func (w *Workspace) clientFiles(ctx context.Context) (Desired, []stack.Server, error) {
	config, err := w.Load(ctx, nil)
	if err != nil {
		return Desired{}, nil, fmt.Errorf(
			"nothing has been applied from %s, and its stack cannot say which entries are its own: %w", w.Root(), err)
	}
	servers := config.Servers
	config.Stack = &stack.Stack{Name: config.Name, Clients: config.Clients}
	config.defaults, config.pinnedModules = config.Stack, nil
	desired, err := w.desire(config, nil)
	for _, file := range desired.Record.Files {
		clear(file.Entries)
	}
	return Desired{Record: desired.Record, EntryNames: entryNames(servers)}, servers, err
}

// mismatches lists the ways in which the lock would have to change.
func mismatches(config Config, resolver pinning.Resolver) []string {
	problems := moduleMismatches(config.pinnedModules, resolver.Current.Modules())
	unused := resolver.Current.Set()
	for _, server := range config.Servers {
		if !resolver.Locked(server) {
			problems = append(problems, addr.Server(server.Name).String()+" has no pin that fits")
		}
		if server.Package != nil {
			delete(unused, server.Name)
		}
	}
	for _, name := range keysOf(unused) {
		problems = append(problems, "the pin of "+addr.Server(name).String()+" is no longer used")
	}
	return problems
}

// unpinnedGuards lists the servers whose guard would have nothing to hold them to.
func (d Desired) unpinnedGuards() []string {
	var problems []string
	for _, name := range d.uncaptured() {
		if d.guarded(name) {
			problems = append(problems, "the tools of "+addr.Server(name).String()+" are not captured as it now is")
		}
	}
	return problems
}

const frozen = ", and --frozen forbids changing it"

func mismatchError(consequence string, problems []string) error {
	return remedy.With(remedy.With(fmt.Errorf("%s does not match the stack%s", lock.FileName, consequence),
		"%s", strings.Join(problems, "\n")),
		"Run \"mcpm lock\" and commit the result")
}
