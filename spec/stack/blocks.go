package stack

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
)

// blockKind describes one kind of top-level block. Each is a file of its own.
type blockKind struct {
	name       string
	attributes []string
	naming     naming
	// nested lists the kinds of block that it can hold.
	nested []blockKind
	// decode adds a block, which has the labels that naming says, to the stack.
	decode func(*evaluator, *hclsyntax.Block)
	// finish, if set, relates the kind's blocks to each other once all are decoded.
	finish func(*evaluator)
}

// naming says what the label of a kind of block is.
type naming int

const (
	// named blocks have one label, a name that no other of the kind has.
	named naming = iota
	// repeatable blocks have one label, which others may have too.
	repeatable
	// unnamed blocks have no label, and a stack has at most one.
	unnamed
)

// blockKinds is in the order of evaluation: a kind can use those before it.
var blockKinds = []blockKind{
	stackBlock, variableBlock, clientBlock, secretBlock, moduleBlock, serverBlock, guardBlock, confineBlock, policyBlock,
	waiverBlock,
}

// declare finds the blocks of the stack, so that they can refer to each other
// in any order.
func (e *evaluator) declare(body *hclsyntax.Body) {
	var kinds []string
	for _, kind := range blockKinds {
		kinds = append(kinds, kind.name)
	}
	for _, name := range sortedKeys(body.Attributes) {
		e.fail(body.Attributes[name].NameRange, fmt.Sprintf("Attribute %q is outside any block", name),
			"Move it into a block, or into "+LocalFileName+" if it sets a variable.")
	}
	for _, block := range body.Blocks {
		if known := slices.Index(kinds, block.Type); known >= 0 {
			e.declareBlock(block, blockKinds[known].naming, e.declared[block.Type])
		} else {
			e.fail(block.TypeRange, fmt.Sprintf("Unknown block %q", block.Type), oneOf(block.Type, kinds))
		}
	}
	e.checkOneStack(body)
}

// declareBlock adds a block to the others of its kind.
func (e *evaluator) declareBlock(block *hclsyntax.Block, how naming, byName map[string]*hclsyntax.Block) {
	switch others := e.repeated[block.Type]; {
	case how == unnamed && len(block.Labels) > 0:
		e.fail(block.DefRange(), fmt.Sprintf("A %s block takes no name", block.Type),
			fmt.Sprintf("Write %s { ... }.", block.Type))
	case how == unnamed && len(others) > 0:
		e.fail(block.DefRange(), fmt.Sprintf("More than one %s block", block.Type),
			fmt.Sprintf("The first is on line %d. Merge the two.", others[0].TypeRange.Start.Line))
	case how != unnamed && len(block.Labels) != 1:
		e.fail(block.DefRange(), fmt.Sprintf("A %s block takes one name", block.Type),
			fmt.Sprintf(`Write %s "NAME" { ... }.`, block.Type))
	case how == named:
		e.declareName(block, byName)
	default:
		e.repeated[block.Type] = append(others, block)
	}
}

func (e *evaluator) declareName(block *hclsyntax.Block, others map[string]*hclsyntax.Block) {
	name := block.Labels[0]
	if first := others[name]; first != nil {
		where := fmt.Sprint("on line ", first.TypeRange.Start.Line)
		if first.TypeRange.Filename != block.TypeRange.Filename {
			where += " of " + first.TypeRange.Filename
		}
		e.fail(block.DefRange(), fmt.Sprintf("Duplicate %s %q", block.Type, name),
			"It is already declared "+where+". Rename or remove one of the two.")
		return
	}
	others[name] = block
}

// decode evaluates the declared blocks in the order of their names, which
// leaves the stack's lists sorted.
func (e *evaluator) decode() {
	for _, kind := range blockKinds {
		blocks := e.repeated[kind.name]
		for _, name := range e.names(kind.name) {
			blocks = append(blocks, e.declared[kind.name][name])
		}
		for _, block := range blocks {
			if e.gaveUp() {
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

// checkBody refuses whatever a block holds that its kind does not have.
func (e *evaluator) checkBody(block *hclsyntax.Block, kind blockKind) {
	for _, name := range sortedKeys(block.Body.Attributes) {
		if !slices.Contains(kind.attributes, name) {
			e.fail(block.Body.Attributes[name].NameRange, fmt.Sprintf("Unknown attribute %q in a %s block", name, kind.name),
				oneOf(name, kind.attributes))
		}
	}
	var holds []string
	for _, inner := range kind.nested {
		holds = append(holds, inner.name)
	}
	for _, nested := range block.Body.Blocks {
		if slices.Contains(holds, nested.Type) {
			continue
		}
		if near := diag.Suggest(nested.Type, holds); near != "" {
			e.fail(nested.TypeRange, fmt.Sprintf("Unknown block %q", nested.Type), oneOf(nested.Type, holds))
			continue
		}
		remedy := fmt.Sprintf("Close the %s block before this line, or remove this one.", kind.name)
		if slices.Contains(kind.attributes, nested.Type) {
			remedy = fmt.Sprintf("Write %s = { ... }, with an equals sign.", nested.Type)
		}
		e.fail(nested.TypeRange, fmt.Sprintf("A %s block cannot hold a %s block", kind.name, nested.Type), remedy)
	}
}

// inner returns the well-formed blocks of a kind that a block holds.
func (e *evaluator) inner(outer *hclsyntax.Block, kind blockKind) []*hclsyntax.Block {
	byName := map[string]*hclsyntax.Block{}
	delete(e.repeated, kind.name)
	for _, block := range outer.Body.Blocks {
		if block.Type == kind.name {
			e.declareBlock(block, kind.naming, byName)
			e.checkBody(block, kind)
		}
	}
	blocks := e.repeated[kind.name]
	for _, name := range sortedKeys(byName) {
		blocks = append(blocks, byName[name])
	}
	return blocks
}

// checkLabel reports why a block's name is not valid, if check finds a reason.
func (e *evaluator) checkLabel(block *hclsyntax.Block, check func(string) error) {
	if err := check(block.Labels[0]); err != nil {
		e.fail(block.LabelRanges[0], fmt.Sprintf("Invalid %s name", block.Type), sentence(err))
	}
}

// oneOf is the remedy for a name that is not among a fixed set.
func oneOf(name string, known []string) string {
	return diag.DidYouMean(name, known, "Use one of: "+strings.Join(known, ", ")+".")
}

// sentence turns an error into the detail of a diagnostic.
func sentence(err error) string { return strings.TrimSuffix(err.Error(), ".") + "." }
