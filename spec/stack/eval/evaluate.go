// Package eval parses and evaluates stack.hcl into a [stack.Stack].
//
// Evaluation depends only on the bytes and options that it is given: the language reads no file and no environment
// variable. Each kind of top-level block has a file of its own, and is listed in blockKinds.
package eval

import (
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/diag"
	"mcpm/spec/guarding"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
	"mcpm/spec/stack/expression"
	"mcpm/spec/syntax"
)

// Options holds all the inputs of an evaluation.
type Options struct {
	// Stack and Local are stack.hcl and stack.local.hcl. Local.Data is nil if there is no local file.
	Stack, Local diag.File
	// Personal is true for the user's personal stack, whose clients have user scope by default.
	Personal bool
	// Switches holds the servers that the user has switched on (true) or off (false).
	Switches map[string]bool
	// Vars holds the values given with --var.
	Vars map[string]string
	// Getenv is called only for names that start with [VarEnvPrefix]. It may be nil.
	Getenv func(string) string
	// Clients maps each known client ID to whether the client has a project scope.
	Clients map[string]bool
	// Sources maps each known kind of source, such as "npm", to a function that validates a package without I/O.
	Sources map[string]func(stack.Package) error
	// SkillSources is like Sources, for skills.
	SkillSources map[string]func(stack.Package) error
	// GuardRules lists the guard's rules. It is called only if a guard block overrides a rule.
	GuardRules func() []guarding.Rule
	// ReadModule returns a module's file. If it fails, the evaluation stops with that error.
	ReadModule func(stack.Module) (diag.File, error)
	// DummyValues gives each variable without a value a dummy value, which is the same on every machine.
	DummyValues bool
}

// evaluator is the state of one call to [Evaluate]. It continues after a problem in order to find more, and the
// stack that it builds is then discarded.
type evaluator struct {
	Options
	*attribute.Reader
	stack stack.Stack
	// comparisons counts the names that have been compared to find "did you mean" suggestions.
	comparisons int

	// clientIDs lists every client that mcpm knows, sorted.
	clientIDs     []string
	local         localFile
	defaultLaunch stack.Launch
	// declared holds the blocks of the stack by kind and label.
	declared map[string]map[string]*hclsyntax.Block
	// repeated holds the blocks of the repeatable and unnamed kinds.
	repeated map[string][]*hclsyntax.Block
	// variables holds the value of each variable that has a valid one.
	variables map[string]cty.Value
	// scopes holds the scope of each client, by ID.
	scopes map[string]stack.Scope
	// flows holds the flow block of each server, by name.
	flows map[string]guarding.Flow
	// files holds the parsed files, which an error quotes.
	files []diag.File
	// modules holds the included modules by file name.
	modules map[string]*includedModule
	// inherited holds the policies of the modules, until they are merged into the stack's.
	inherited []stack.InheritedPolicy
}

// Evaluate reads a stack. The error is either a [*diag.Error] with every problem found, or an error from ReadModule.
func Evaluate(options Options) (*stack.Stack, error) {
	e := newEvaluator(options)
	body, localBody := e.parse(e.Stack), e.parse(e.Local)
	if len(e.Problems) > 0 {
		return e.result()
	}
	e.declare(body)
	if err := e.includeModules(); err != nil {
		return nil, err
	}
	// If a module failed to load, decoding would also report every reference to its blocks.
	if len(e.Problems) == 0 || len(e.declared["module"]) == 0 {
		e.readLocal(localBody)
		e.checkVarFlags()
		e.decode()
		e.decodeLocal()
		e.assignFlows()
	}
	return e.result()
}

func newEvaluator(options Options) *evaluator {
	e := &evaluator{
		Options:       options,
		clientIDs:     sorted.Keys(options.Clients),
		defaultLaunch: stack.LaunchManaged,
		declared:      map[string]map[string]*hclsyntax.Block{},
		repeated:      map[string][]*hclsyntax.Block{},
		variables:     map[string]cty.Value{},
		scopes:        map[string]stack.Scope{},
		flows:         map[string]guarding.Flow{},
		modules:       map[string]*includedModule{},
	}
	e.Reader = &attribute.Reader{
		Texts:    map[string][]byte{},
		NewScope: func(rule attribute.Rule) expression.Scope { return scope{e, rule} },
	}
	for _, kind := range blockKinds {
		e.declared[kind.name] = map[string]*hclsyntax.Block{}
	}
	return e
}

// result returns the stack, or an error with all the problems if there are any.
func (e *evaluator) result() (*stack.Stack, error) {
	if e.Budget.Exhausted() {
		e.Report(e.Budget.Overrun)
	}
	if len(e.Problems) > 0 {
		return nil, &diag.Error{Diagnostics: e.Problems, Files: e.files}
	}
	return &e.stack, nil
}

// parse reports a file's syntax errors, and keeps its text for later messages.
func (e *evaluator) parse(file diag.File) *hclsyntax.Body {
	body, problems := syntax.Parse(file)
	e.Report(problems...)
	e.files = append(e.files, file)
	if file.Data != nil {
		e.Texts[file.Name] = file.Text()
	}
	return body
}

// names returns the labels of the declared blocks of a kind, sorted.
func (e *evaluator) names(kind string) []string { return sorted.Keys(e.declared[kind]) }
