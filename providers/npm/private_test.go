package npm

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/source"
	"mcpm/testscripts/npmregistry"
)

// serveByName is a registry at which a package's name says how it is served.
func serveByName(w http.ResponseWriter, r *http.Request) {
	anonymous, name := r.Header.Get("Authorization") == "", path.Base(r.URL.Path)
	switch {
	case anonymous && strings.HasPrefix(r.URL.Path, "/closed/"):
		w.WriteHeader(http.StatusUnauthorized)
	case name == "unknown", anonymous && name == "restricted":
		w.WriteHeader(http.StatusNotFound)
	case strings.HasPrefix(name, "unsigned"):
		fmt.Fprint(w, `{"versions": {"1.0.0": {"dist": {}}}}`)
	default:
		fmt.Fprintf(w, `{"versions": {"1.0.0": {"dist": {"signatures": [{"keyid": %q}]}}}}`, publicKeyIDs[1])
	}
}

func TestPrivate(t *testing.T) {
	for _, c := range []struct{ name, npmrc, packages, want string }{
		{"a mirror without signatures", "registry=http:HOST/", "unsigned @a/unsigned", ""},
		{
			"a scope's own registry", "registry=http:HOST/\n@a:registry=http:HOST/own/", "unsigned @a/unsigned @b/unsigned",
			"@a/unsigned",
		},
		{"a scope's setting", "registry=http:HOST/\n@a:registry=http:HOST/", "unsigned @a/unsigned", "@a/unsigned"},
		{"a machine without that setting", "registry=http:HOST/", "signed @a/unknown", "@a/unknown"},
		{"a scope's mirror", "registry=http:HOST/\n@a:registry=http:HOST/own/", "@a/signed", ""},
		{"an upload to a mirror", "registry=http:HOST/", "signed unsigned", "unsigned"},
		{
			"a restricted package", "registry=http:HOST/\nHOST/:_authToken=t", "signed @a/signed @a/restricted",
			"@a/restricted",
		},
		{"a mirror behind a sign-in", "registry=http:HOST/closed/\nHOST/:_authToken=t", "signed @a/signed", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			fx := newFixture(t, npmregistry.Options{})
			server := httptest.NewServer(http.HandlerFunc(serveByName))
			defer server.Close()
			fx.writeNpmrc(strings.ReplaceAll(c.npmrc, "HOST", strings.TrimPrefix(server.URL, "http:")))
			packages := func(names string) (list []source.Package) {
				for name := range strings.FieldsSeq(names) {
					list = append(list, source.Package{Name: name, Version: "1.0.0", Digest: "sha512-x"})
				}
				return list
			}
			got, err := fx.source().Private(t.Context(), packages(c.packages))
			if err != nil || !slices.Equal(got, packages(c.want)) {
				t.Errorf("got %v, %v; want %s", got, err, c.want)
			}
		})
	}
}
