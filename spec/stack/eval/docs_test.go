package eval

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mcpm/spec/sorted"
	"mcpm/spec/stack"
	"mcpm/spec/stack/expression"
)

func reference(t *testing.T) string {
	t.Helper()
	page, err := os.ReadFile("../../../docs/reference/language.md")
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// An example that is not a whole stack is evaluated as part of one. An example of the local file is evaluated
// together with the example before it.
func TestExamplesInTheReference(t *testing.T) {
	examples := regexp.MustCompile("(?s)```hcl\n(.*?)```").FindAllStringSubmatch(reference(t), -1)
	if len(examples) == 0 {
		t.Fatal("the reference has no examples")
	}
	var o Options
	for _, example := range examples {
		switch text := example[1]; {
		case strings.HasPrefix(text, "# "+stack.LocalFileName):
			o = withLocal(o, text)
		case stack.NameOf([]byte(text)) == "":
			o = options(text + `stack "example" {}`)
		default:
			o = options(text)
		}
		if _, err := Evaluate(o); err != nil {
			t.Errorf("%s\n%v", example[1], err)
		}
	}
}

func TestReferenceIsComplete(t *testing.T) {
	page := reference(t)
	rows := func(heading string) []string {
		_, section, _ := strings.Cut(page, "\n## "+heading+"\n")
		section, _, _ = strings.Cut(section, "\n## ")
		var names []string
		for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)").FindAllStringSubmatch(section, -1) {
			names = append(names, row[1])
		}
		slices.Sort(names)
		return names
	}
	for _, kind := range blockKinds {
		for _, documented := range append([]blockKind{kind}, kind.nested...) {
			wantEqual(t, rows("`"+documented.name+"`"), documented.attributes)
		}
	}
	wantEqual(t, rows("Functions"), sorted.Keys(expression.Functions()))
}
