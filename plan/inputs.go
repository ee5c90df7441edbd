package plan

import (
	"context"
	"fmt"
	"strings"

	"mcpm/plan/config"
	"mcpm/plan/pinning"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/spec/diag"
	"mcpm/spec/lock"
	"mcpm/spec/remedy"
)

// inputs are an evaluated stack and its lock.
type inputs struct {
	ws       *workspace.Workspace
	config   config.Config
	resolver pinning.Resolver
	// repoOnly is true if the desired state must not depend on this machine, as in a review.
	repoOnly bool
}

// load reads the lock, and evaluates the stack with this user's variables and stack.local.hcl.
func load(
	ctx context.Context, ws *workspace.Workspace, vars map[string]string, modules pinning.ModuleResolver,
) (inputs, error) {
	cfg, err := config.LoadWith(ctx, ws, vars, modules)
	if err != nil {
		return inputs{}, err
	}
	return newInputs(ws, cfg, modules)
}

// loadDefaults evaluates a stack file with the default value of every variable, and reads the lock.
func loadDefaults(
	ctx context.Context, ws *workspace.Workspace, file diag.File, modules pinning.ModuleResolver,
) (inputs, error) {
	cfg, err := config.EvaluateDefaults(ctx, file, modules)
	if err != nil {
		return inputs{}, err
	}
	in, err := newInputs(ws, cfg, modules)
	in.repoOnly = true
	return in, err
}

// loadCheckedOut calls loadDefaults for the checkout's stack.
func loadCheckedOut(ctx context.Context, ws *workspace.Workspace, fetchModules bool) (inputs, error) {
	file, err := config.StackFile(ws)
	if err != nil {
		return inputs{}, err
	}
	// stack.local.hcl is read only to refuse it if git tracks it, since it would then change what runs.
	if _, err := config.LocalFile(ctx, ws); err != nil {
		return inputs{}, err
	}
	const repair = false
	modules := config.ModuleResolver(ws, repair)
	modules.Fetch = fetchModules
	return loadDefaults(ctx, ws, file, modules)
}

func newInputs(ws *workspace.Workspace, cfg config.Config, modules pinning.ModuleResolver) (inputs, error) {
	current, err := modules.Current()
	return inputs{ws: ws, config: cfg, resolver: pinning.Resolver{
		Current: current, Sources: ws.Sources, Track: ws.Track, Cutoff: cfg.Rules.Cutoff, Repair: modules.Repair,
	}}, err
}

// checkLock returns each way in which the lock does not fit the stack.
func (in inputs) checkLock() []resource.LockMismatch {
	var mismatches []resource.LockMismatch
	for _, pinner := range implementing[resource.Pinner](newKinds()) {
		mismatches = append(mismatches, pinner.CheckLock(in.config, in.resolver)...)
	}
	return mismatches
}

// lockMismatches lists, as sentences, the ways in which the lock would have to change.
func (in inputs) lockMismatches() []string {
	var problems []string
	for _, mismatch := range in.checkLock() {
		problems = append(problems, mismatch.String())
	}
	return problems
}

// frozenSuffix ends the error about a lock that does not match the stack, when --frozen is given.
const frozenSuffix = ", and --frozen forbids changing it"

// mismatchError returns the error for a lock that does not match the stack. consequence, if set, ends its first line.
func mismatchError(consequence string, problems []string) error {
	return remedy.With(fmt.Errorf("%s does not match the stack%s\n%s", lock.FileName, consequence,
		strings.Join(problems, "\n")), `Run "mcpm lock" and commit the result`)
}
