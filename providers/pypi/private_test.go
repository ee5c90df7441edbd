package pypi

import (
	"slices"
	"testing"

	"mcpm/providers/source"
	"mcpm/testscripts/pypiindex"
)

func TestAPackageOfAnExtraIndexIsPrivate(t *testing.T) {
	w := newFixture(t, pypiindex.Options{})
	w.publish(library("public", "1.0"))
	own := w.startIndex(pypiindex.Options{})
	w.must(own.Publish(library("payroll", "1.0")))
	w.env = append(w.env, "UV_INDEX="+own.URL)

	packages := []source.Package{
		{Name: "payroll", Version: "1.0"}, {Name: "unknown", Version: "1.0"}, {Name: "public", Version: "1.0"},
	}
	got, err := w.source().Private(t.Context(), packages)
	if err != nil || !slices.Equal(got, packages[:2]) {
		t.Errorf("got %v, %v; want all but the public one", got, err)
	}
}
