package oci

import (
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
)

// The registry library must parse an address to the same repository as mcpm does.
func FuzzReference(f *testing.F) {
	f.Add("registry.example.com:5000/a_b/c-d:1.2")
	f.Add("localhost/ab:1@sha256:" + strings.Repeat("0", 64))
	f.Fuzz(func(t *testing.T, text string) {
		repository, _ := CutVersion(text)
		if !isRepository(repository) {
			return
		}
		host, _, _ := strings.Cut(repository, "/")
		want, _ := name.NewRegistry(host)
		if got, err := name.NewRepository(repository); err == nil && got.RegistryStr() != want.RegistryStr() {
			t.Fatalf("%q would be fetched from %s", repository, got.RegistryStr())
		}
	})
}
