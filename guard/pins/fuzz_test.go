package pins

import (
	"slices"
	"testing"
)

func FuzzCatalog(f *testing.F) {
	f.Add(`{"format_version": 1, "instructions": ["e\u0301\u200b"], "tools": [{"name": "a", "b": [1.0e2, -0, {"\ud800": null}]}], "varying": [{"kind": "tool", "name": "c"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		catalog, err := ParseCatalog([]byte(text))
		if err != nil {
			return
		}
		reparsed, err := ParseCatalog(catalog.Bytes())
		if err != nil || !slices.Equal(reparsed.Definitions, catalog.Definitions) ||
			catalog.Indentation() > len(catalog.Bytes()) {
			t.Fatalf("%+v was saved and parsed as %+v, %v; want the same catalog", catalog, reparsed, err)
		}
	})
}
