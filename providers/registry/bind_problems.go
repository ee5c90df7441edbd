package registry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"

	"mcpm/spec/diag"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/syntax"
)

func (b *binder) name() string { return "mcp:" + b.offer.Name }

func (b *binder) reportf(format string, args ...any) {
	if problem := fmt.Sprintf(format, args...); !slices.Contains(b.problems, problem) {
		b.problems = append(b.problems, problem)
	}
}

// checkNames reports each input that the offer does not ask for.
func (b *binder) checkNames() {
	var inputNames []string
	for _, input := range b.offer.Inputs() {
		if !input.Env {
			inputNames = append(inputNames, input.Name)
		}
	}
	fallback := "It takes none; remove it."
	if len(inputNames) > 0 {
		fallback = "It takes " + quoteAll(inputNames) + "."
	}
	for _, name := range sorted.Keys(b.inputs) {
		switch {
		case slices.Contains(inputNames, name):
		case slices.ContainsFunc(b.offer.Environment, func(p Parameter) bool { return p.Name == name }):
			b.reportf("%s is an environment variable of %s. Move it from inputs to env.", name, b.name())
		default:
			b.reportf("%s has no input %q. %s", b.name(), name, diag.DidYouMean(name, inputNames, fallback))
		}
	}
}

// checkValues reports whether the values given for an input are valid, and records a problem if they are not.
func (b *binder) checkValues(input Input, given []stack.Text) bool {
	var refs []stack.Ref
	for _, value := range given {
		refs = append(refs, value.Refs()...)
	}
	hasReference := len(refs) > 0
	pathRefs := slices.DeleteFunc(refs, func(ref stack.Ref) bool { _, secret := ref.Secret(); return secret })
	switch isRemote := b.offer.Remote != nil; {
	case isRemote && input.Secret && !hasReference:
		b.reportf("The input %q is a secret, and would be written into the clients' files. Write %s.", input.Name,
			exampleAttribute(input))
	case isRemote && len(pathRefs) > 0:
		b.reportf(
			"The input %q refers to %s, but a URL or a header must be the same on every machine. Write the value out.",
			input.Name, pathRefs[0])
	case len(given) > 1 && !input.Repeated:
		b.reportf("The input %q takes one value, not a list. Write %s.", input.Name, exampleAttribute(input))
	default:
		return !slices.ContainsFunc(given, func(value stack.Text) bool { return !b.checkChoice(input, value) })
	}
	return false
}

// checkChoice checks a value against the input's choices. A reference passes, because its value is not known yet.
func (b *binder) checkChoice(input Input, value stack.Text) bool {
	if len(input.Choices) == 0 || len(value.Refs()) > 0 || slices.Contains(input.Choices, value.String()) {
		return true
	}
	b.reportf("%s does not accept that value for %q. Choose from %s.", b.name(), input.Name, quoteAll(input.Choices))
	return false
}

func (b *binder) reportMissing(input Input) {
	if input.Secret {
		b.reportf("%s needs the secret %q. Declare secret %q {} and write %s.", b.name(), input.Name, input.SecretName(),
			exampleAttribute(input))
	} else {
		b.reportf("%s needs %q. Write %s.", b.name(), input.Name, exampleAttribute(input))
	}
}

// exampleAttribute returns an example of the attribute that sets the input.
func exampleAttribute(input Input) string {
	attribute, key, value := "inputs", input.Name, `"..."`
	if input.Env {
		attribute = "env"
	}
	if !hclsyntax.ValidIdentifier(key) {
		key = syntax.Quote(key)
	}
	if input.Secret {
		value = "secret." + input.SecretName()
	} else if len(input.Choices) > 0 {
		value = syntax.Quote(input.Choices[0])
	}
	if input.Repeated {
		value = "[" + value + "]"
	}
	return fmt.Sprintf("%s = { %s = %s }", attribute, key, value)
}

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = syntax.Quote(text)
	}
	return strings.Join(quoted, ", ")
}
