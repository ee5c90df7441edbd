package stack

import (
	"reflect"
	"testing"
)

func TestText(t *testing.T) {
	text := Literal("$5 ${path.home} ") + RefRoot.Text() + "/" + SecretRef("token").Text()
	wantSame(t, text.Refs(), []Ref{RefRoot, "secret.token"})
	wantSame(t, text.Expand(func(ref Ref) string { return "<" + string(ref) + ">" }),
		"$5 ${path.home} <path.root>/<secret.token>")

	bound := text.Bind(RefRoot, "/${secret.other}")
	wantSame(t, bound.Refs(), []Ref{"secret.token"})
	wantSame(t, bound.String(), "$5 ${path.home} /${secret.other}/${secret.token}")
}

func wantSame[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %#v\nwant %#v", got, want)
	}
}
