package stack

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/diag"
)

const noEnvironment = "A stack cannot read the environment. Use path.home for the home folder, a variable for a " +
	"personal choice, " +
	`a server's pass_env for a setting, or a secret block with env = "NAME" for a credential.`

// reference replaces var.x, path.x, secret.x or input.x by what it stands for.
func (c *compiler) reference(expr *hclsyntax.ScopeTraversalExpr) hclsyntax.Expression {
	c.checkSteps(expr.Traversal)
	root, name := expr.Traversal.RootName(), memberName(expr.Traversal)
	if slices.Contains(c.loopNames, root) {
		return expr
	}
	u, known := useOf(root, name)
	isInput := root == "input" && c.stack.moduleAt(expr.Range()) != nil
	var value cty.Value
	switch {
	case !known && !isInput:
		c.fail(expr.Range(), "Unknown name", c.unknownRoot(root, len(expr.Traversal) == 1))
	case name == "":
		c.fail(expr.Range(), "Incomplete reference", fmt.Sprintf("Write %s.NAME.", root))
	case isInput:
		value = c.input(name, expr.Range())
	case c.rule[u] != "":
		c.fail(expr.Range(), fmt.Sprintf("%s.%s cannot be used here", root, name), c.rule[u])
	default:
		value = c.resolve(u, name, expr.Range())
	}
	if value == cty.NilVal {
		return expr
	}
	source := &hclsyntax.LiteralValueExpr{Val: value, SrcRange: expr.Range()}
	return &hclsyntax.RelativeTraversalExpr{Source: source, Traversal: expr.Traversal[2:], SrcRange: expr.Range()}
}

func useOf(root, name string) (u use, known bool) {
	switch root {
	case "var":
		return useVariable, true
	case "path":
		if Ref("path."+name) == RefProject {
			return useProject, true
		}
		return usePath, true
	case "secret":
		return useSecret, true
	}
	return 0, false
}

// memberName returns the x of root.x, or "".
func memberName(traversal hcl.Traversal) string {
	if len(traversal) < 2 {
		return ""
	}
	member, _ := traversal[1].(hcl.TraverseAttr)
	return member.Name
}

func (c *compiler) resolve(u use, name string, place hcl.Range) cty.Value {
	switch u {
	case useProject:
		return placeholder(RefProject)
	case usePath:
		if ref := Ref("path." + name); ref == RefRoot || ref == RefHome {
			return placeholder(ref)
		}
		c.fail(place, fmt.Sprintf("Unknown path %q", name), oneOf(name, []string{"root", "home", "project"}))
	case useSecret:
		if c.stack.visible("secret", name, place) != nil {
			return placeholder(SecretRef(name))
		}
		c.fail(place, fmt.Sprintf("Unknown secret %q", name), c.stack.declareAt(place, "secret", name))
	default:
		if c.stack.visible("variable", name, place) == nil {
			c.fail(place, fmt.Sprintf("Unknown variable %q", name), c.stack.declareAt(place, "variable", name))
		} else if value, ok := c.stack.variables[name]; ok {
			return value
		}
	}
	return cty.DynamicVal
}

// unknownRoot guesses what a name was meant to be. It does not repeat the
// name, which may be a credential that lacks its quotes.
func (c *compiler) unknownRoot(root string, alone bool) string {
	switch {
	case root == "HOME", root == "USERPROFILE", root == "userHome":
		return "A stack cannot read the environment. Write ${path.home} for the home folder."
	case root == "PWD", root == "workspaceFolder":
		return "Write ${path.root} for the folder that holds the stack."
	case root == "env", root == strings.ToUpper(root):
		return noEnvironment + " For a literal ${, write $${."
	case root == "client":
		return "A client can stand only in a server's clients. Write the value itself."
	case !alone:
		return diag.DidYouMean(root, append([]string{"var", "path", "secret"}, c.loopNames...),
			"A reference starts with var, path or secret. If this is text, put it in quotes.")
	case c.stack.declared["variable"][root] != nil:
		return fmt.Sprintf("Write var.%s.", root)
	case c.stack.declared["secret"][root] != nil:
		return fmt.Sprintf("Write secret.%s.", root)
	}
	return diag.DidYouMean(root, append([]string{"true", "false", "null"}, c.loopNames...),
		"If this is text, put it in quotes.")
}

// declareAt is [evaluator.declareIt] for a reference that may be in a module.
func (e *evaluator) declareAt(place hcl.Range, kind, name string) string {
	switch {
	case e.moduleAt(place) == nil:
		return e.declareIt(kind, name)
	case kind == "client":
		return "A module's servers go to all of the stack's clients. Remove it."
	case kind == "variable":
		return fmt.Sprintf("A module has inputs instead. Add input %q {} and write input.%[1]s.", name)
	}
	return fmt.Sprintf("A module sees only its own blocks and its inputs. Add %s %q {} to it.", kind, name)
}

// declareIt is the remedy for a name that no block of a kind declares.
func (e *evaluator) declareIt(kind, name string) string {
	remedy := fmt.Sprintf("Remove it, or add %s %q {} to %s.", kind, name, FileName)
	e.budget.comparisons -= len(e.declared[kind])
	if e.budget.comparisons < 0 {
		return remedy
	}
	return diag.DidYouMean(name, e.names(kind), remedy)
}

// checkQuotedReference catches "secret.token" where secret.token was meant,
// which would hand the server those very letters.
func (c *compiler) checkQuotedReference(text string, place hcl.Range) {
	root, name, _ := strings.Cut(text, ".")
	if root == "secret" && c.stack.declared["secret"][name] != nil ||
		root == "var" && c.stack.declared["variable"][name] != nil ||
		slices.Contains([]Ref{RefRoot, RefHome, RefProject}, Ref(text)) {
		c.fail(place, "Reference in quotes", fmt.Sprintf(
			`In quotes it is plain text. Write %s without them, or "${%q}.%s" if you mean the text.`, text, root, name))
	}
}
