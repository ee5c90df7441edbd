package plan

import (
	"context"
	"fmt"
	"path/filepath"

	"mcpm/guard/local"
	"mcpm/plan/pinning"
	"mcpm/plan/policy"
	"mcpm/plan/supply"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/managed"
	"mcpm/spec/diag"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// Config is an evaluated stack and the files that it came from.
type Config struct {
	*stack.Stack
	Rules         *policy.Rules
	files         []diag.File
	pinnedModules pinning.Set
	// defaults is the stack as it is for someone who sets no variable.
	defaults   *stack.Stack
	noEvidence bool
}

// StackFile reads stack.hcl.
func (w *Workspace) StackFile() (diag.File, error) {
	file, err := w.Repo.Read(filepath.Join(w.Root(), stack.FileName))
	if err == nil && !file.Exists {
		err = remedy.With(fmt.Errorf("%s is gone", file.Path),
			"Restore it, or run \"mcpm destroy\" to remove what was applied from it")
	}
	return diag.File{Name: stack.FileName, Data: file.Data}, err
}

// Outline returns the path of stack.hcl from the top of the repository, and the lines of its blocks.
func (w *Workspace) Outline() (path string, lines map[string]int, err error) {
	file, err := w.StackFile()
	path, _ = disk.Within(w.Repo.Top, filepath.Join(w.Root(), stack.FileName))
	return filepath.ToSlash(path), stack.Lines(file), err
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
		return local, remedy.With(fmt.Errorf("%s is tracked by git, but holds one person's choices", stack.LocalFileName),
			"Run \"git rm --cached %s\" and add it to .gitignore", stack.LocalFileName)
	}
	file, err := w.Repo.Read(path)
	local.Data = file.Data
	return local, err
}

// Load evaluates the stack with the values given by --var. It uses no network, so its modules must be locked.
func (w *Workspace) Load(ctx context.Context, vars map[string]string) (Config, error) {
	return w.load(ctx, vars, w.moduleResolver(false))
}

func (w *Workspace) load(ctx context.Context, vars map[string]string, modules pinning.ModuleResolver) (Config, error) {
	file, err := w.StackFile()
	if err != nil {
		return Config{}, err
	}
	return w.evaluateHere(ctx, file, vars, modules)
}

// Evaluate is [Workspace.Load] for a stack file that is not written yet.
func (w *Workspace) Evaluate(ctx context.Context, file diag.File, vars map[string]string) (Config, error) {
	return w.evaluateHere(ctx, file, vars, w.moduleResolver(false))
}

// evaluateHere adds this person's choices and this machine's policy.
func (w *Workspace) evaluateHere(
	ctx context.Context, file diag.File, vars map[string]string, modules pinning.ModuleResolver,
) (Config, error) {
	local, err := w.LocalFile(ctx)
	if err != nil {
		return Config{}, err
	}
	bounds, err := managed.Bounds()
	if err != nil {
		return Config{}, err
	}
	options, shelf := LanguageOptions(file), newModuleShelf(modules)
	options.Local, options.Vars, options.Getenv = local, vars, w.Machine.Getenv
	config, err := shelf.evaluate(ctx, options, bounds)
	if err == nil && config.Personal {
		// A stack that no stand-in suits has no values but the user's to be captured with.
		if shared, err := shelf.evaluateShared(ctx, file); err == nil {
			config.defaults = shared.Stack
		}
	}
	return config, err
}

// EvaluateShared gives the stack as it is on any machine, for someone who sets no variable.
func (w *Workspace) EvaluateShared(ctx context.Context, file diag.File) (Config, error) {
	return newModuleShelf(w.moduleResolver(false)).evaluateShared(ctx, file)
}

// LanguageOptions gives the language the clients, sources and rules that this mcpm knows.
func LanguageOptions(file diag.File) stack.Options {
	known := map[string]bool{}
	for _, client := range clients.All() {
		known[client.ID] = client.HasProjectScope()
	}
	return stack.Options{Stack: file, Clients: known, Sources: supply.Checks, GuardRules: local.Rules}
}

// moduleShelf resolves each module of a stack once, however often that is evaluated.
type moduleShelf struct {
	resolver pinning.ModuleResolver
	pins     pinning.Set
	files    map[string]diag.File
}

func newModuleShelf(resolver pinning.ModuleResolver) moduleShelf {
	return moduleShelf{resolver: resolver, pins: pinning.Set{}, files: map[string]diag.File{}}
}

func (s moduleShelf) evaluateShared(ctx context.Context, file diag.File) (Config, error) {
	options := LanguageOptions(file)
	options.StandIns = true
	return s.evaluate(ctx, options, nil)
}

func (s moduleShelf) evaluate(
	ctx context.Context, options stack.Options, bounds []stack.InheritedPolicy,
) (Config, error) {
	files, text := []diag.File{options.Stack, options.Local}, string(options.Stack.Data)
	options.ReadModule = func(module stack.Module) (_ diag.File, err error) {
		if _, read := s.files[module.Name]; !read {
			s.pins[module.Name], s.files[module.Name], err = s.resolver.Resolve(ctx, module)
		}
		file := s.files[module.Name]
		files, text = append(files, file), text+string(file.Data)
		return file, err
	}
	evaluated, err := stack.Evaluate(options)
	if err != nil {
		return Config{}, err
	}
	evaluated.Bind(bounds...)
	rules := policy.NewRules(evaluated, text)
	rules.Modules = signedModules(evaluated.Modules, s.pins)
	return Config{Stack: evaluated, Rules: rules, files: files, pinnedModules: s.pins, defaults: evaluated}, nil
}

// Validate finds what evaluation cannot know: a path that leaves the
// repository, or a server that one of its clients cannot take.
func (w *Workspace) Validate(config Config) error {
	_, err := w.desire(config, nil)
	return err
}
