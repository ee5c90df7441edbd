package stack

import "testing"

func TestText(t *testing.T) {
	text := Literal("$5 ${path.home} ") + RefRoot.Text() + "/" + SecretRef("token").Text()
	wantEqual(t, text.Refs(), []Ref{RefRoot, "secret.token"})
	wantEqual(t, text.Expand(func(ref Ref) string { return "<" + string(ref) + ">" }),
		"$5 ${path.home} <path.root>/<secret.token>")

	bound := text.Bind(RefRoot, "/${secret.other}")
	wantEqual(t, bound.Refs(), []Ref{"secret.token"})
	wantEqual(t, bound.String(), "$5 ${path.home} /${secret.other}/${secret.token}")
}
