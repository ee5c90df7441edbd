package stack

import "testing"

func TestText(t *testing.T) {
	text := Literal("$5 ${path.home} ") + RefRoot.Text() + "/" + SecretRef("token").Text()
	wantEqual(t, text.Refs(), []Ref{RefRoot, "secret.token"})
	wantEqual(t, text.Expand(func(ref Ref) string { return "<" + string(ref) + ">" }),
		"$5 ${path.home} <path.root>/<secret.token>")

	inherited := text.Bind(RefRoot, "/${secret.other}")
	wantEqual(t, inherited.Refs(), []Ref{"secret.token"})
	wantEqual(t, inherited.String(), "$5 ${path.home} /${secret.other}/${secret.token}")
}
