package stack

import (
	"fmt"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
)

// ModuleFileName is the one file of a module.
const ModuleFileName = "module.hcl"

// MaxModules is how many modules a stack can have.
const MaxModules = 32

// ModuleKind is the kind of source that a module which is no folder has.
const ModuleKind = "oci"

// Module is what a module block asks for. One of Dir and Package is set.
type Module struct {
	Name string
	// Dir is a folder, from the stack's root, with slashes.
	Dir     string
	Package *Package
}

// Source returns the folder or the artifact, as a stack writes it.
func (m Module) Source() string {
	if m.Package != nil {
		return m.Package.Source.String()
	}
	return m.Dir
}

var moduleBlock = blockKind{
	name:       "module",
	attributes: []string{"inputs", "source", "version"},
	decode:     (*evaluator).decodeModule,
}

// included is a module whose blocks have joined those of the stack.
type included struct {
	name   string
	policy *hclsyntax.Block
	// declared holds its input blocks, and inputs their values.
	declared map[string]*hclsyntax.Block
	inputs   map[string]input
}

// include reads each module, and declares its blocks beside the stack's own.
func (e *evaluator) include() error {
	for i, name := range e.names("module") {
		block := e.declared["module"][name]
		if i == MaxModules {
			e.fail(block.DefRange(), fmt.Sprintf("More than %d modules", MaxModules), "Merge some of them.")
		}
		e.checkBody(block, moduleBlock)
		e.checkLabel(block, CheckName)
		module := e.moduleSource(block)
		if len(e.problems) > 0 {
			continue
		}
		file, err := e.ReadModule(module)
		if err != nil {
			return err
		}
		if other := e.modules[file.Name]; other != nil {
			e.fail(block.DefRange(), fmt.Sprintf("The module %q has the same source", other.name),
				"A module is used once. Remove one of the two.")
			continue
		}
		e.stack.Modules = append(e.stack.Modules, module)
		e.declareModule(name, file)
	}
	return nil
}

func (e *evaluator) moduleSource(block *hclsyntax.Block) Module {
	const remedy = `Write source = "./FOLDER" or source = "oci:REGISTRY/NAME".`
	module, attrs := Module{Name: block.Labels[0]}, block.Body.Attributes
	source, ok := e.string(attrs["source"])
	version, _ := e.string(attrs["version"])
	name, isArtifact := strings.CutPrefix(source, ModuleKind+":")
	switch {
	case attrs["source"] == nil:
		e.fail(block.DefRange(), fmt.Sprintf("Module %q has no source", module.Name), remedy)
	case !ok:
	case isArtifact:
		module.Package = &Package{Source: Source{Kind: ModuleKind, Name: name}, Version: version}
		if err := e.Sources[ModuleKind](*module.Package); err != nil {
			e.fail(attrs["source"].Expr.Range(), "Invalid module source", sentence(err))
		}
	case !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") || strings.ContainsAny(source, `\:`):
		e.fail(attrs["source"].Expr.Range(), "Invalid module source", remedy)
	case attrs["version"] != nil:
		e.fail(attrs["version"].NameRange, "A folder has no version", "Remove it.")
	default:
		module.Dir = path.Clean(source)
		if !strings.HasPrefix(module.Dir+"/", "../") {
			module.Dir = "./" + module.Dir
		}
	}
	return module
}

func (e *evaluator) declareModule(name string, file diag.File) *included {
	module := &included{name: name, declared: map[string]*hclsyntax.Block{}, inputs: map[string]input{}}
	e.modules[file.Name] = module
	problemsBefore, body := len(e.problems), e.parse(file)
	if len(e.problems) > problemsBefore {
		return module
	}
	for _, name := range sortedKeys(body.Attributes) {
		e.fail(body.Attributes[name].NameRange, fmt.Sprintf("Attribute %q is outside any block", name),
			"Move it into a block.")
	}
	for _, block := range body.Blocks {
		switch block.Type {
		case "guard", "confine":
			// Nothing refers to these by name, and most are called "default".
			if len(block.Labels) == 1 {
				block.Labels[0] = name + "-" + block.Labels[0]
			}
			fallthrough
		case "secret", "server":
			e.declareBlock(block, named, e.declared[block.Type])
		case "input":
			e.declareBlock(block, named, module.declared)
		case "policy":
			module.policy = e.onlyPolicy(module.policy, block)
		default:
			e.fail(block.TypeRange, fmt.Sprintf("A module cannot hold a %q block", block.Type),
				oneOf(block.Type, []string{"input", "secret", "server", "guard", "confine", "policy"}))
		}
	}
	return module
}

func (e *evaluator) decodeModule(block *hclsyntax.Block) {
	for _, module := range e.modules {
		if module.name == block.Labels[0] {
			e.decodeInputs(module, block)
			e.bind("module."+module.name, module.policy)
		}
	}
}

// moduleAt returns the module that a place is in, or nil for the stack's own files.
func (e *evaluator) moduleAt(place hcl.Range) *included { return e.modules[place.Filename] }

// visible returns a declared block if it can be referred to from a place.
// A module sees only its own, so it reaches a stack's secrets by inputs alone.
func (e *evaluator) visible(kind, name string, from hcl.Range) *hclsyntax.Block {
	block := e.declared[kind][name]
	if module := e.moduleAt(from); block == nil || module != nil && module != e.moduleAt(block.TypeRange) {
		return nil
	}
	return block
}

// CheckModule finds what is wrong with the module in options.Stack whatever
// its inputs are. In the stack that it returns, what needs an input without a default is missing.
func CheckModule(options Options) (*Stack, error) {
	e := newEvaluator(options)
	e.openInputs = true
	module := e.declareModule("module", options.Stack)
	if len(e.problems) == 0 {
		e.decodeInputs(module, nil)
		e.bind(ModuleFileName, module.policy)
		e.decode()
	}
	return e.result()
}
