package stack

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/diag"
	"mcpm/spec/guarding"
	"mcpm/spec/syntax"
)

// Options is everything that evaluation depends on.
type Options struct {
	// Local.Data is nil if there is no stack.local.hcl.
	Stack, Local diag.File
	// Vars holds the values given with --var.
	Vars map[string]string
	// Getenv is asked only for MCPM_VAR_name, and may be nil.
	Getenv func(string) string
	// Clients says for each known client id whether it has a project scope.
	Clients map[string]bool
	// Sources holds a pure check for each known kind of source, such as "npm".
	Sources map[string]func(Package) error
	// GuardRules is asked only if a guard overrides one.
	GuardRules func() []guarding.Rule
	// ReadModule returns a module's file. An error of its ends the evaluation.
	ReadModule func(Module) (diag.File, error)
	// StandIns gives each variable that has no value one that is the same on every machine.
	StandIns bool
}

// evaluator is the state of one call of [Evaluate]. It goes on after a problem
// so as to find the others; what it builds then is thrown away.
type evaluator struct {
	Options
	stack    Stack
	problems hcl.Diagnostics
	budget   budget

	clientIDs     []string
	local         localFile
	defaultLaunch Launch
	// declared holds the blocks of the stack by kind and label.
	declared map[string]map[string]*hclsyntax.Block
	// repeated holds the blocks of the kinds whose labels are no names.
	repeated map[string][]*hclsyntax.Block
	// variables holds each variable's value, unless that is in error.
	variables map[string]cty.Value
	scopes    map[string]Scope
	// texts holds the text of each file by name.
	texts map[string][]byte
	files []diag.File
	// modules is by the name of their files.
	modules map[string]*included
	bounds  []InheritedPolicy
	// openInputs says that a module is being checked alone, so a value may be unknown.
	openInputs bool
}

// Evaluate reads a stack. An error is a [*diag.Error] with every problem found, or that of a module which cannot be
// read.
func Evaluate(options Options) (*Stack, error) {
	e := newEvaluator(options)
	body, localBody := e.parse(e.Stack), e.parse(e.Local)
	if len(e.problems) > 0 {
		return e.result()
	}
	e.declare(body)
	if err := e.include(); err != nil {
		return nil, err
	}
	// Without a module's blocks, each reference to one would be a problem too.
	if len(e.problems) == 0 || len(e.declared["module"]) == 0 {
		e.readLocal(localBody)
		e.checkVarFlags()
		e.decode()
	}
	return e.result()
}

func newEvaluator(options Options) *evaluator {
	e := &evaluator{
		Options:       options,
		budget:        budget{steps: maxSteps, comparisons: maxComparisons},
		clientIDs:     sortedKeys(options.Clients),
		defaultLaunch: LaunchManaged,
		declared:      map[string]map[string]*hclsyntax.Block{},
		repeated:      map[string][]*hclsyntax.Block{},
		variables:     map[string]cty.Value{},
		scopes:        map[string]Scope{},
		texts:         map[string][]byte{},
		modules:       map[string]*included{},
	}
	for _, kind := range blockKinds {
		e.declared[kind.name] = map[string]*hclsyntax.Block{}
	}
	return e
}

func (e *evaluator) result() (*Stack, error) {
	if e.budget.spent() {
		e.report(e.budget.overrun)
	}
	if len(e.problems) > 0 {
		return nil, &diag.Error{Diagnostics: e.problems, Files: e.files}
	}
	return &e.stack, nil
}

func (e *evaluator) parse(file diag.File) *hclsyntax.Body {
	body, problems := syntax.Parse(file)
	e.report(problems...)
	e.files = append(e.files, file)
	if file.Data != nil {
		e.texts[file.Name] = file.Text()
	}
	return body
}

// names returns the labels of the declared blocks of a kind, sorted.
func (e *evaluator) names(kind string) []string { return sortedKeys(e.declared[kind]) }

func (e *evaluator) fail(place hcl.Range, summary, detail string) {
	e.report(diag.At(place, summary, detail))
}

// report records problems, each once, however often a loop runs into it.
func (e *evaluator) report(problems ...*hcl.Diagnostic) {
	for _, problem := range problems {
		same := func(other *hcl.Diagnostic) bool {
			return other.Summary == problem.Summary && other.Subject != nil && problem.Subject != nil &&
				*other.Subject == *problem.Subject
		}
		if e.gaveUp() || slices.ContainsFunc(e.problems, same) {
			continue
		}
		if len(e.problems) == syntax.MaxProblems {
			problem = &hcl.Diagnostic{
				Severity: hcl.DiagError,
				Summary:  "Too many problems",
				Detail: fmt.Sprintf("Only %d are listed. Correct those, then run \"mcpm validate\" for the rest.",
					syntax.MaxProblems),
			}
		}
		e.problems = append(e.problems, problem)
	}
}

// gaveUp reports whether there are too many problems to look for more.
func (e *evaluator) gaveUp() bool { return len(e.problems) > syntax.MaxProblems }

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
