package oci

import (
	"slices"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
)

func TestSignatureRepositories(t *testing.T) {
	const hub = name.DefaultRegistry
	for image, want := range map[string][]string{
		hub + "/mcp/fetch":              {hub + "/mcp/signatures"},
		hub + "/acme/fetch":             nil,
		"images.example.test/mcp/fetch": nil,
	} {
		if got := signatureRepositories(image, ""); !slices.Equal(got, append([]string{image}, want...)) {
			t.Errorf("%s: got %q, want itself and %q", image, got, want)
		}
	}
}
