package variables

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func pathVariable(dirs ...string) string {
	return "PATH=" + strings.Join(dirs, string(filepath.ListSeparator))
}

func TestBuild(t *testing.T) {
	for _, c := range []struct {
		name                  string
		inherited, searchDirs []string
		declared              map[string]string
		want                  []string
	}{
		{
			name: "search folders come first", inherited: []string{pathVariable("a")}, searchDirs: []string{"b"},
			want: []string{pathVariable("b", "a")},
		},
		{
			name: "a folder on PATH keeps its place", inherited: []string{pathVariable("a", "b")}, searchDirs: []string{"b"},
			want: []string{pathVariable("a", "b")},
		},
		{
			name: "declared variables win", inherited: []string{"Z=1=2", "A=old", pathVariable("a")},
			searchDirs: []string{"b"},
			declared:   map[string]string{"A": "new", "PATH": "c"}, want: []string{"A=new", "PATH=c", "Z=1=2"},
		},
	} {
		if got := Build(c.inherited, c.searchDirs, c.declared); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
