package stack

import (
	"os"
	"strings"
)

// Ref is something whose value is filled into a [Text] later.
type Ref string

// The paths that a stack can refer to.
const (
	RefRoot Ref = "path.root"
	RefHome Ref = "path.home"
	// RefProject is the folder that the client works in, which only a launch knows.
	RefProject Ref = "path.project"
)

const secretPrefix = "secret."

// SecretRef refers to the value of the named secret.
func SecretRef(name string) Ref { return Ref(secretPrefix + name) }

// Secret returns the name of the secret that r refers to, if it does.
func (r Ref) Secret() (name string, ok bool) { return strings.CutPrefix(string(r), secretPrefix) }

// Text returns the text that consists of r alone.
func (r Ref) Text() Text { return Text("${" + r + "}") }

// Text is a string with references left open, written ${path.root} or
// ${secret.NAME}. A dollar sign of its own is doubled, so texts can be joined
// with + and no literal can pose as a reference.
type Text string

// Literal returns the text that stands for exactly s.
func Literal(s string) Text { return Text(strings.ReplaceAll(s, "$", "$$")) }

// Expand fills in every reference.
func (t Text) Expand(value func(Ref) string) string {
	return os.Expand(string(t), func(name string) string {
		if name == "$" {
			return "$"
		}
		return value(Ref(name))
	})
}

// Bind fills in one reference and leaves the others open.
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

// Refs lists the open references in order.
func (t Text) Refs() []Ref {
	var refs []Ref
	t.Expand(func(ref Ref) string {
		refs = append(refs, ref)
		return ""
	})
	return refs
}

// String shows the text to a person, with open references as the stack writes them.
func (t Text) String() string {
	return t.Expand(func(ref Ref) string { return string(ref.Text()) })
}
