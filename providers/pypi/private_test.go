package pypi

import (
	"slices"
	"testing"

	"mcpm/providers/source"
	"mcpm/testscripts/pypiindex"
)

func TestAPackageOfAnExtraIndexIsPrivate(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(library("public", "1.0"))
	extraIndex := fx.startIndex(pypiindex.Options{})
	fx.must(extraIndex.Publish(library("payroll", "1.0")))
	fx.env = append(fx.env, "UV_INDEX="+extraIndex.URL)

	packages := []source.Package{
		{Name: "payroll", Version: "1.0"}, {Name: "unknown", Version: "1.0"}, {Name: "public", Version: "1.0"},
	}
	got, err := fx.source().Private(t.Context(), packages)
	if err != nil || !slices.Equal(got, packages[:2]) {
		t.Errorf("got %v, %v; want all but the public one", got, err)
	}
}
