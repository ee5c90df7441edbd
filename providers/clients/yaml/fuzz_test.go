package yaml

import (
	"errors"
	"testing"

	"mcpm/providers/clients/tree"
)

// FuzzDecode decodes into a type with the kinds of field that Decode's callers use.
func FuzzDecode(f *testing.F) {
	f.Add("version: 1\nlist: &l [a, !!str 2]\nservers:\n  a: &a {profiles: *l, env: {A: {secret: true, default: " +
		"~}}}\n  b: {<<: *a, count: 0x1}\n")
	f.Fuzz(func(t *testing.T, text string) {
		var into struct {
			Version string
			List    *[]string
			Servers map[string]struct {
				Count    int
				Profiles []string
				Env      map[string]struct {
					Secret  bool
					Default *string
				}
			}
		}
		for _, err := range []error{Decode([]byte(text), &into), Decode([]byte(text), new([]string))} {
			_, isSyntaxError := errors.AsType[*tree.SyntaxError](err)
			if err != nil && !isSyntaxError && !errors.Is(err, ErrShape) {
				t.Fatalf("%v may quote the file", err)
			}
		}
	})
}
