package profile

import (
	"strings"
	"testing"

	"mcpm/spec/diag"
	"mcpm/spec/edit"
	"mcpm/spec/stack"
	"mcpm/spec/stack/eval"
)

func TestConfineBlock(t *testing.T) {
	const (
		lists    = ` write = ["${path.home}/.notes"] network = ["api.example.com"]`
		optional = " required = false"
		notes    = `write = ["${path.home}/.notes"]` + "\n"
	)
	grants := Grants{Write: []stack.Text{"${path.home}/.notes"}, Network: []string{"api.example.com"}}
	own := func(name, rest string) string { return `confine "` + name + `" { servers = [server.a]` + rest + " }" }
	for existing, want := range map[string]string{
		"":                                  own("a", lists+optional),
		"policy { require_confine = true }": own("a", lists),
		`confine "a" {}`:                    own("a_2", lists),
		`confine "b" { tier = "strict" }`:   own("a", ` tier = "strict"`+lists),
		`confine "b" { required = false }`:  own("a", lists+optional),

		"confine \"b\" {\n" + notes + "network = [\"*.example.com\"]\n}":       "",
		"confine \"b\" {\n" + notes + "network = [\"api.example.com:443\"]\n}": own("a", lists),
		"confine \"b\" {\nwrite = [path.home]\nnetwork = [\"*\"]\n}":           own("a", lists),
	} {
		file := diag.File{Name: stack.FileName, Data: []byte("stack \"demo\" {}\n" + existing + "\n")}
		evaluated, err := eval.Evaluate(eval.Options{Stack: file})
		if err != nil {
			t.Fatal(err)
		}
		var got string
		if block, needed := (Destination{evaluated, edit.OutlineOf(file)}).ConfineBlock("a", grants); needed {
			got = strings.Join(strings.Fields(block.String()), " ")
		}
		if got != want {
			t.Errorf("with %q:\ngot  %s\nwant %s", existing, got, want)
		}
	}
}
