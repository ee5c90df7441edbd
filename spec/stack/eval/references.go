package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"mcpm/spec/diag"
	"mcpm/spec/stack"
	"mcpm/spec/stack/attribute"
	"mcpm/spec/stack/expression"
)

// maxComparisons limits how many names are searched for suggestions in one evaluation.
const maxComparisons = 20_000

// scope resolves the references in one attribute.
type scope struct {
	*evaluator
	rule attribute.Rule
}

// Resolve returns the value of var.x, path.x, secret.x or input.x.
func (s scope) Resolve(reference *hclsyntax.ScopeTraversalExpr, loopNames []string) (cty.Value, hcl.Diagnostics) {
	root, name, rng := reference.Traversal.RootName(), memberName(reference.Traversal), reference.Range()
	kind, known := referenceKind(root, name)
	isInput := root == "input" && s.moduleAt(rng) != nil
	switch {
	case !known && !isInput:
		advice := s.unknownRootAdvice(root, len(reference.Traversal) == 1, loopNames)
		return cty.NilVal, problemAt(rng, "Unknown name", advice)
	case name == "":
		return cty.NilVal, problemAt(rng, "Incomplete reference", fmt.Sprintf("Write %s.NAME.", root))
	case isInput:
		return s.input(name, rng)
	case s.rule[kind] != "":
		return cty.NilVal, problemAt(rng, fmt.Sprintf("%s.%s cannot be used here", root, name), s.rule[kind])
	}
	return s.lookUp(kind, name, rng)
}

// lookUp returns a variable's value, or the placeholder for a path or a secret.
func (s scope) lookUp(kind attribute.Kind, name string, rng hcl.Range) (cty.Value, hcl.Diagnostics) {
	switch kind {
	case attribute.Path, attribute.Project:
		if ref := stack.Ref("path." + name); ref == stack.RefRoot || ref == stack.RefHome || ref == stack.RefProject {
			return expression.Placeholder(string(ref)), nil
		}
		advice := diag.OneOf(name, []string{"root", "home", "project"})
		return cty.DynamicVal, problemAt(rng, fmt.Sprintf("Unknown path %q", name), advice)
	case attribute.Secret:
		if s.visibleBlock("secret", name, rng) != nil {
			return expression.Placeholder(string(stack.SecretRef(name))), nil
		}
		advice := s.undeclaredAdviceAt(rng, "secret", name)
		return cty.DynamicVal, problemAt(rng, fmt.Sprintf("Unknown secret %q", name), advice)
	default:
		if s.visibleBlock("variable", name, rng) == nil {
			advice := s.undeclaredAdviceAt(rng, "variable", name)
			return cty.DynamicVal, problemAt(rng, fmt.Sprintf("Unknown variable %q", name), advice)
		}
		if value, ok := s.variables[name]; ok {
			return value, nil
		}
		return cty.DynamicVal, nil // The problem with the variable's value has been reported.
	}
}

// CheckString reports "secret.token" where secret.token was meant, which would give the server that literal text.
func (s scope) CheckString(text string, rng hcl.Range) hcl.Diagnostics {
	root, name, _ := strings.Cut(text, ".")
	if root == "secret" && s.declared["secret"][name] != nil ||
		root == "var" && s.declared["variable"][name] != nil ||
		slices.Contains([]stack.Ref{stack.RefRoot, stack.RefHome, stack.RefProject}, stack.Ref(text)) {
		return problemAt(rng, "Reference in quotes", fmt.Sprintf(
			`In quotes it is plain text. Write %s without them, or "${%q}.%s" if you mean the text.`, text, root, name))
	}
	return nil
}

func problemAt(rng hcl.Range, summary, detail string) hcl.Diagnostics {
	return hcl.Diagnostics{diag.At(rng, summary, detail)}
}

// referenceKind returns the kind of the reference root.name. It reports false unless root is var, path or secret.
func referenceKind(root, name string) (kind attribute.Kind, known bool) {
	switch root {
	case "var":
		return attribute.Variable, true
	case "path":
		if stack.Ref("path."+name) == stack.RefProject {
			return attribute.Project, true
		}
		return attribute.Path, true
	case "secret":
		return attribute.Secret, true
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

// unknownRootAdvice guesses what an unknown name was meant to be. isBare is true if no dot follows the name. The advice
// does not quote the name, which may be a credential without its quotes.
func (e *evaluator) unknownRootAdvice(root string, isBare bool, loopNames []string) string {
	switch {
	case root == "HOME", root == "USERPROFILE", root == "userHome":
		return "A stack cannot read the environment. Write ${path.home} for the home folder."
	case root == "PWD", root == "workspaceFolder":
		return "Write ${path.root} for the folder that holds the stack."
	case root == "env", root == strings.ToUpper(root):
		return expression.NoEnvironment + " For a literal ${, write $${."
	case root == "client":
		return "A client can be used only in a server's clients. Write the value itself."
	case !isBare:
		return diag.DidYouMean(root, append([]string{"var", "path", "secret"}, loopNames...),
			"A reference starts with var, path or secret. If this is text, put it in quotes.")
	case e.declared["variable"][root] != nil:
		return fmt.Sprintf("Write var.%s.", root)
	case e.declared["secret"][root] != nil:
		return fmt.Sprintf("Write secret.%s.", root)
	}
	return diag.DidYouMean(root, append([]string{"true", "false", "null"}, loopNames...),
		"If this is text, put it in quotes.")
}

// undeclaredAdviceAt is like [evaluator.undeclaredAdvice], for a reference that may be inside a module.
func (e *evaluator) undeclaredAdviceAt(rng hcl.Range, kind, name string) string {
	switch {
	case e.moduleAt(rng) == nil:
		return e.undeclaredAdvice(kind, name)
	case kind == "client":
		return "A module's servers go to all of the stack's clients. Remove it."
	case kind == "variable":
		return fmt.Sprintf("A module has inputs instead. Add input %q {} and write input.%[1]s.", name)
	}
	return fmt.Sprintf("A module sees only its own blocks and its inputs. Add %s %q {} to it.", kind, name)
}

// undeclaredAdvice returns the advice for a name that no block of the kind declares.
func (e *evaluator) undeclaredAdvice(kind, name string) string {
	advice := fmt.Sprintf("Remove it, or add %s %q {} to %s.", kind, name, stack.FileName)
	e.comparisons += len(e.declared[kind])
	if e.comparisons > maxComparisons {
		return advice
	}
	return diag.DidYouMean(name, e.names(kind), advice)
}
