// Package config reads a checkout's stack files and modules, and evaluates them.
package config

import (
	"context"

	"mcpm/guard/local"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/plan/supply"
	"mcpm/plan/workspace"
	"mcpm/providers/clients"
	"mcpm/providers/managed"
	"mcpm/providers/provenance"
	"mcpm/spec/diag"
	"mcpm/spec/stack"
	"mcpm/spec/stack/eval"
)

// Config is an evaluated stack, together with the files that it came from.
type Config struct {
	*stack.Stack
	// Defaults is the stack evaluated with the default value of every variable. Tools are captured with these values,
	// so that a capture is valid for the whole team.
	Defaults *stack.Stack
	// Rules checks servers and skills against the stack's policies.
	Rules      *policy.Rules
	ModulePins pinning.Set
	// Files are quoted in diagnostics.
	Files []diag.File
}

// Load evaluates the stack with the values given by --var. It uses no network, so the modules must be locked.
func Load(ctx context.Context, ws *workspace.Workspace, vars map[string]string) (Config, error) {
	const repair = false
	return LoadWith(ctx, ws, vars, ModuleResolver(ws, repair))
}

// LoadWith is like [Load], but takes the modules from the given resolver.
func LoadWith(
	ctx context.Context, ws *workspace.Workspace, vars map[string]string, modules pinning.ModuleResolver,
) (Config, error) {
	file, err := StackFile(ws)
	if err != nil {
		return Config{}, err
	}
	return evaluateForUser(ctx, ws, file, vars, modules)
}

// Evaluate is like [Load], for a stack file that is not written yet.
func Evaluate(ctx context.Context, ws *workspace.Workspace, file diag.File, vars map[string]string) (Config, error) {
	const repair = false
	return evaluateForUser(ctx, ws, file, vars, ModuleResolver(ws, repair))
}

// EvaluateDefaults evaluates the stack with the default value of every variable, so the result is the same on every
// machine.
func EvaluateDefaults(ctx context.Context, file diag.File, modules pinning.ModuleResolver) (Config, error) {
	return newEvaluator(modules).evaluateDefaults(ctx, file)
}

// evaluateForUser evaluates the stack with the user's variables, the servers that the user has switched on or off,
// stack.local.hcl and the machine policy.
func evaluateForUser(
	ctx context.Context, ws *workspace.Workspace, file diag.File, vars map[string]string,
	modules pinning.ModuleResolver,
) (Config, error) {
	localFile, err := LocalFile(ctx, ws)
	if err != nil {
		return Config{}, err
	}
	machinePolicies, err := managed.Policies()
	if err != nil {
		return Config{}, err
	}
	options, evaluator := LanguageOptions(file), newEvaluator(modules)
	options.Local, options.Vars, options.Getenv = localFile, vars, ws.Machine.Getenv
	options.Personal = ws.Personal
	options.Switches, err = ws.Checkout.Switches()
	if err != nil {
		return Config{}, err
	}
	cfg, err := evaluator.evaluate(ctx, options, machinePolicies)
	if err == nil && cfg.HasPersonalValues {
		// If the stack does not evaluate with default values, its tools are captured with the user's values.
		if defaults, err := evaluator.evaluateDefaults(ctx, file); err == nil {
			cfg.Defaults = defaults.Stack
		}
	}
	return cfg, err
}

// LanguageOptions tells the stack language which clients, sources and guard rules exist.
func LanguageOptions(file diag.File) eval.Options {
	hasProjectScope := map[string]bool{}
	for _, client := range clients.All() {
		hasProjectScope[client.ID] = client.HasProjectScope()
	}
	return eval.Options{
		Stack: file, Clients: hasProjectScope, Sources: supply.Checks, SkillSources: supply.SkillChecks,
		GuardRules: local.Rules,
	}
}

// evaluator caches modules, so that each is resolved once however often the stack is evaluated.
type evaluator struct {
	resolver pinning.ModuleResolver
	pins     pinning.Set
	files    map[string]diag.File
}

func newEvaluator(resolver pinning.ModuleResolver) evaluator {
	return evaluator{resolver: resolver, pins: pinning.Set{}, files: map[string]diag.File{}}
}

func (e evaluator) evaluateDefaults(ctx context.Context, file diag.File) (Config, error) {
	options := LanguageOptions(file)
	options.DummyValues = true
	return e.evaluate(ctx, options, nil)
}

func (e evaluator) evaluate(
	ctx context.Context, options eval.Options, inherited []stack.InheritedPolicy,
) (Config, error) {
	files, text := []diag.File{options.Stack, options.Local}, string(options.Stack.Data)
	options.ReadModule = func(module stack.Module) (_ diag.File, err error) {
		if _, read := e.files[module.Name]; !read {
			e.pins[module.Name], e.files[module.Name], err = e.resolver.Resolve(ctx, module)
		}
		file := e.files[module.Name]
		files, text = append(files, file), text+string(file.Data)
		return file, err
	}
	evaluated, err := eval.Evaluate(options)
	if err != nil {
		return Config{}, err
	}
	evaluated.Inherit(inherited...)
	rules := policy.NewRules(evaluated, text)
	rules.Modules = signedModules(evaluated.Modules, e.pins)
	return Config{Stack: evaluated, Rules: rules, Files: files, ModulePins: e.pins, Defaults: evaluated}, nil
}

// signedModules returns the digest and the signatures of each module from a registry, for the policy to check.
func signedModules(declared []stack.Module, pins pinning.Set) map[string]policy.SignedModule {
	signed := map[string]policy.SignedModule{}
	for _, module := range declared {
		if pinned := pins[module.Name]; module.Package != nil {
			signed[module.Name] = policy.SignedModule{
				Digest: pinned.Pin.Digest, Signatures: pinned.Files[provenance.SignaturesFileName],
			}
		}
	}
	return signed
}
