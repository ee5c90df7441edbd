package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

// blockKind describes one kind of block. Each top-level kind is defined in a file block_KIND.go.
type blockKind struct {
	name       string
	attributes []string
	naming     naming
	// nested lists the kinds of block that this kind can contain.
	nested []blockKind
	// decode evaluates a block and adds it to the stack. The number of labels has already been checked.
	decode func(*evaluator, *hclsyntax.Block)
	// finish, if set, runs after all blocks of the kind are decoded.
	finish func(*evaluator)
}

// naming says which labels a kind of block has.
type naming int

const (
	// named blocks have one label, which is unique among blocks of the kind.
	named naming = iota
	// repeatable blocks have one label, which need not be unique.
	repeatable
	// unnamed blocks have no label, and can appear at most once.
	unnamed
)

// blockKinds lists the top-level kinds in the order of evaluation. A kind can use the results of earlier kinds.
var blockKinds = []blockKind{
	stackBlock, variableBlock, clientBlock, secretBlock, moduleBlock, serverBlock, guardBlock, confineBlock, policyBlock,
	skillBlock, waiverBlock,
}

// declare records all of the stack's blocks before any is evaluated, so that they can refer to each other in any order.
func (e *evaluator) declare(body *hclsyntax.Body) {
	var kinds []string
	for _, kind := range blockKinds {
		kinds = append(kinds, kind.name)
	}
	for _, name := range sorted.Keys(body.Attributes) {
		e.Fail(body.Attributes[name].NameRange, fmt.Sprintf("Attribute %q is outside any block", name),
			"Move it into a block, or into "+stack.LocalFileName+" if it sets a variable.")
	}
	for _, block := range body.Blocks {
		if index := slices.Index(kinds, block.Type); index >= 0 {
			e.declareBlock(block, blockKinds[index].naming, e.declared[block.Type])
		} else {
			e.Fail(block.TypeRange, fmt.Sprintf("Unknown block %q", block.Type), diag.OneOf(block.Type, kinds))
		}
	}
	e.checkOneStack(body)
}

// declareBlock checks a block's labels. It records a named block in byName, and any other block in e.repeated.
func (e *evaluator) declareBlock(block *hclsyntax.Block, labels naming, byName map[string]*hclsyntax.Block) {
	switch earlier := e.repeated[block.Type]; {
	case labels == unnamed && len(block.Labels) > 0:
		e.Fail(block.DefRange(), fmt.Sprintf("A %s block takes no name", block.Type),
			fmt.Sprintf("Write %s { ... }.", block.Type))
	case labels == unnamed && len(earlier) > 0:
		e.Fail(block.DefRange(), fmt.Sprintf("More than one %s block", block.Type),
			fmt.Sprintf("The first is on line %d. Merge the two.", earlier[0].TypeRange.Start.Line))
	case labels != unnamed && len(block.Labels) != 1:
		e.Fail(block.DefRange(), fmt.Sprintf("A %s block takes one name", block.Type),
			fmt.Sprintf(`Write %s "NAME" { ... }.`, block.Type))
	case labels == named:
		e.declareName(block, byName)
	default:
		e.repeated[block.Type] = append(earlier, block)
	}
}

// declareName records a named block in byName, and reports a second block with the same name.
func (e *evaluator) declareName(block *hclsyntax.Block, byName map[string]*hclsyntax.Block) {
	name := block.Labels[0]
	if first := byName[name]; first != nil {
		where := fmt.Sprint("on line ", first.TypeRange.Start.Line)
		if first.TypeRange.Filename != block.TypeRange.Filename {
			where += " of " + first.TypeRange.Filename
		}
		e.Fail(block.DefRange(), fmt.Sprintf("Duplicate %s %q", block.Type, name),
			"It is already declared "+where+". Rename or remove one of the two.")
		return
	}
	byName[name] = block
}

// decode evaluates the declared blocks of each kind in order of name, so the stack's lists end up sorted.
func (e *evaluator) decode() {
	for _, kind := range blockKinds {
		blocks := e.repeated[kind.name]
		for _, name := range e.names(kind.name) {
			blocks = append(blocks, e.declared[kind.name][name])
		}
		for _, block := range blocks {
			if e.TooManyProblems() {
				return
			}
			e.checkBody(block, kind)
			kind.decode(e, block)
		}
		if kind.finish != nil {
			kind.finish(e)
		}
	}
}

// checkBody reports the attributes and nested blocks that a block's kind does not allow.
func (e *evaluator) checkBody(block *hclsyntax.Block, kind blockKind) {
	for _, name := range sorted.Keys(block.Body.Attributes) {
		if !slices.Contains(kind.attributes, name) {
			e.Fail(block.Body.Attributes[name].NameRange, fmt.Sprintf("Unknown attribute %q in a %s block", name, kind.name),
				diag.OneOf(name, kind.attributes))
		}
	}
	var nestedKinds []string
	for _, inner := range kind.nested {
		nestedKinds = append(nestedKinds, inner.name)
	}
	for _, nested := range block.Body.Blocks {
		if slices.Contains(nestedKinds, nested.Type) {
			continue
		}
		if near := diag.Suggest(nested.Type, nestedKinds); near != "" {
			e.Fail(nested.TypeRange, fmt.Sprintf("Unknown block %q", nested.Type), diag.OneOf(nested.Type, nestedKinds))
			continue
		}
		advice := fmt.Sprintf("Close the %s block before this line, or remove this one.", kind.name)
		if slices.Contains(kind.attributes, nested.Type) {
			advice = fmt.Sprintf("Write %s = { ... }, with an equals sign.", nested.Type)
		}
		e.Fail(nested.TypeRange, fmt.Sprintf("A %s block cannot hold a %s block", kind.name, nested.Type), advice)
	}
}

// nestedBlocks returns the blocks of one kind inside outer, and omits those with invalid labels.
func (e *evaluator) nestedBlocks(outer *hclsyntax.Block, kind blockKind) []*hclsyntax.Block {
	byName := map[string]*hclsyntax.Block{}
	// declareBlock collects unnamed blocks in e.repeated, which may still hold those of the previous outer block.
	delete(e.repeated, kind.name)
	for _, block := range outer.Body.Blocks {
		if block.Type == kind.name {
			e.declareBlock(block, kind.naming, byName)
			e.checkBody(block, kind)
		}
	}
	blocks := e.repeated[kind.name]
	for _, name := range sorted.Keys(byName) {
		blocks = append(blocks, byName[name])
	}
	return blocks
}

// checkLabel reports an error if check rejects the block's name.
func (e *evaluator) checkLabel(block *hclsyntax.Block, check func(string) error) {
	if err := check(block.Labels[0]); err != nil {
		e.Fail(block.LabelRanges[0], fmt.Sprintf("Invalid %s name", block.Type), asSentence(err))
	}
}

// asSentence formats an error as the detail of a diagnostic.
func asSentence(err error) string { return strings.TrimSuffix(err.Error(), ".") + "." }

func capitalise(sentence string) string { return strings.ToUpper(sentence[:1]) + sentence[1:] }
