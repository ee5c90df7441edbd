package stack

import (
	"os"
	"strings"
)

// Ref is a reference to a path or a secret, whose value is filled into a [Text] after evaluation.
type Ref string

// These are the paths that a stack can refer to.
const (
	RefRoot Ref = "path.root"
	RefHome Ref = "path.home"
	// RefProject is the folder that the client works in. It is known only when a server is launched.
	RefProject Ref = "path.project"
)

const secretPrefix = "secret."

// SecretRef refers to the value of the named secret.
func SecretRef(name string) Ref { return Ref(secretPrefix + name) }

// Secret returns the name of the secret that r refers to, and reports whether r refers to a secret.
func (r Ref) Secret() (name string, ok bool) { return strings.CutPrefix(string(r), secretPrefix) }

// Text returns a text that consists of only this reference.
func (r Ref) Text() Text { return Text("${" + r + "}") }

// Text is a string with unresolved references, written ${path.root} or ${secret.NAME}. A literal dollar sign is
// doubled, so texts can be joined with + and no literal can be mistaken for a reference.
type Text string

// Literal returns a text without references that expands to exactly s.
func Literal(s string) Text { return Text(strings.ReplaceAll(s, "$", "$$")) }

// Expand fills in every reference.
func (t Text) Expand(value func(Ref) string) string {
	return os.Expand(string(t), func(name string) string {
		// os.Expand reads a doubled dollar sign as a variable with the name "$".
		if name == "$" {
			return "$"
		}
		return value(Ref(name))
	})
}

// Bind fills in one reference and leaves the others unresolved.
func (t Text) Bind(ref Ref, value string) Text {
	return Text(os.Expand(string(t), func(name string) string {
		switch Ref(name) {
		case "$":
			return "$$"
		case ref:
			return string(Literal(value))
		default:
			return string(Ref(name).Text())
		}
	}))
}

// Refs lists the unresolved references in order.
func (t Text) Refs() []Ref {
	var refs []Ref
	t.Expand(func(ref Ref) string {
		refs = append(refs, ref)
		return ""
	})
	return refs
}

// String returns the text for display, with references as the stack writes them.
func (t Text) String() string {
	return t.Expand(func(ref Ref) string { return string(ref.Text()) })
}
