package eval

import (
	"fmt"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

var moduleBlock = blockKind{
	name:       "module",
	attributes: []string{"inputs", "source", "version"},
	decode:     (*evaluator).decodeModule,
}

// includedModule is a module whose blocks have been added to the stack's.
type includedModule struct {
	name   string
	policy *hclsyntax.Block
	// declared holds the module's input blocks, and inputs holds their values.
	declared map[string]*hclsyntax.Block
	inputs   map[string]input
}

// includeModules reads each module, and declares its blocks alongside the stack's own.
func (e *evaluator) includeModules() error {
	for i, name := range e.names("module") {
		block := e.declared["module"][name]
		if i == stack.MaxModules {
			e.Fail(block.DefRange(), fmt.Sprintf("More than %d modules", stack.MaxModules), "Merge some of them.")
		}
		e.checkBody(block, moduleBlock)
		e.checkLabel(block, stack.CheckName)
		module := e.moduleSource(block)
		// No module is fetched for a stack that is already known to be invalid.
		if len(e.Problems) > 0 {
			continue
		}
		file, err := e.ReadModule(module)
		if err != nil {
			return err
		}
		if other := e.modules[file.Name]; other != nil {
			e.Fail(block.DefRange(), fmt.Sprintf("The module %q has the same source", other.name),
				"A module is used once. Remove one of the two.")
			continue
		}
		e.stack.Modules = append(e.stack.Modules, module)
		e.declareModule(name, file)
	}
	return nil
}

// moduleSource evaluates where a module comes from: an OCI artifact, or a folder of the repository.
func (e *evaluator) moduleSource(block *hclsyntax.Block) stack.Module {
	const remedy = `Write source = "./FOLDER" or source = "oci:REGISTRY/NAME".`
	module, attrs := stack.Module{Name: block.Labels[0]}, block.Body.Attributes
	source, ok := e.String(attrs["source"])
	version, _ := e.String(attrs["version"])
	name, isArtifact := strings.CutPrefix(source, stack.ModuleKind+":")
	switch {
	case attrs["source"] == nil:
		e.Fail(block.DefRange(), fmt.Sprintf("Module %q has no source", module.Name), remedy)
	case !ok:
	case isArtifact:
		module.Package = &stack.Package{Source: stack.Source{Kind: stack.ModuleKind, Name: name}, Version: version}
		if err := e.Sources[stack.ModuleKind](*module.Package); err != nil {
			e.Fail(attrs["source"].Expr.Range(), "Invalid module source", asSentence(err))
		}
	case !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") || strings.ContainsAny(source, `\:`):
		e.Fail(attrs["source"].Expr.Range(), "Invalid module source", remedy)
	case attrs["version"] != nil:
		e.Fail(attrs["version"].NameRange, "A folder has no version", "Remove it.")
	default:
		module.Dir = path.Clean(source)
		if !strings.HasPrefix(module.Dir+"/", "../") {
			module.Dir = "./" + module.Dir
		}
	}
	return module
}

// declareModule parses a module's file, and declares its blocks alongside the stack's own.
func (e *evaluator) declareModule(name string, file diag.File) *includedModule {
	module := &includedModule{name: name, declared: map[string]*hclsyntax.Block{}, inputs: map[string]input{}}
	e.modules[file.Name] = module
	problemsBefore, body := len(e.Problems), e.parse(file)
	if len(e.Problems) > problemsBefore {
		return module
	}
	for _, name := range sorted.Keys(body.Attributes) {
		e.Fail(body.Attributes[name].NameRange, fmt.Sprintf("Attribute %q is outside any block", name),
			"Move it into a block.")
	}
	for _, block := range body.Blocks {
		switch block.Type {
		case "guard", "confine":
			// These blocks get the module's name as a prefix, because most are called "default". Nothing refers to them
			// by name.
			if len(block.Labels) == 1 {
				block.Labels[0] = name + "-" + block.Labels[0]
			}
			fallthrough
		case "secret", "server", "skill":
			e.declareBlock(block, named, e.declared[block.Type])
		case "input":
			e.declareBlock(block, named, module.declared)
		case "policy":
			module.policy = e.onlyPolicy(module.policy, block)
		default:
			e.Fail(block.TypeRange, fmt.Sprintf("A module cannot hold a %q block", block.Type),
				diag.OneOf(block.Type, []string{"input", "secret", "server", "skill", "guard", "confine", "policy"}))
		}
	}
	return module
}

// decodeModule evaluates the inputs and the policy of a module that [evaluator.includeModules] has read.
func (e *evaluator) decodeModule(block *hclsyntax.Block) {
	for _, module := range e.modules {
		if module.name == block.Labels[0] {
			e.decodeInputs(module, block)
			e.decodeInheritedPolicy("module."+module.name, module.policy)
		}
	}
}

// moduleAt returns the module that contains a position, or nil if the position is in the stack's own files.
func (e *evaluator) moduleAt(rng hcl.Range) *includedModule { return e.modules[rng.Filename] }

// visibleBlock returns a declared block, or nil if the block does not exist or cannot be referred to from the
// position from. A module can refer only to its own blocks, so it gets the stack's secrets only through its inputs.
func (e *evaluator) visibleBlock(kind, name string, from hcl.Range) *hclsyntax.Block {
	block := e.declared[kind][name]
	if module := e.moduleAt(from); block == nil || module != nil && module != e.moduleAt(block.TypeRange) {
		return nil
	}
	return block
}

// CheckModule checks the module in options.Stack on its own, without values for its inputs. The stack that it
// returns lacks the values that depend on an input without a default.
func CheckModule(options Options) (*stack.Stack, error) {
	e := newEvaluator(options)
	e.AllowUnknown = true
	module := e.declareModule("module", options.Stack)
	if len(e.Problems) == 0 {
		e.decodeInputs(module, nil)
		e.decodeInheritedPolicy(stack.ModuleFileName, module.policy)
		e.decode()
		e.assignFlows()
	}
	return e.result()
}
