package oci

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
)

var errSent = errors.New("the request was let through")

// fakeTransport sends nothing, and fails every request with errSent.
type fakeTransport struct{}

func (fakeTransport) RoundTrip(*http.Request) (*http.Response, error) { return nil, errSent }

func TestPlainHTTPIsOnlyForThisMachine(t *testing.T) {
	for _, test := range []struct {
		registry, address string
		want              error
	}{
		{"127.0.0.1:5000", "http://127.0.0.1:5000/v2/", errSent},
		{"10.0.0.1:5000", "https://10.0.0.1:5000/v2/", errSent},
		{"10.0.0.1:5000", "http://10.0.0.1:5000/v2/", errPlainHTTP},
		{"localhost:5000", "http://images.example/token", errPlainHTTP},
		{"images.example", "http://localhost/admin", errPlainHTTP},
	} {
		registry, err := name.NewRegistry(test.registry)
		if err != nil {
			t.Fatal(err)
		}
		request := httptest.NewRequest(http.MethodGet, test.address, nil)
		_, err = newRestrictedTransport(fakeTransport{}, registry).RoundTrip(request) //nolint:bodyclose // Nothing answers.
		if !errors.Is(err, test.want) {
			t.Errorf("%s for %s: got %v, want %v", test.address, test.registry, err, test.want)
		}
	}
}
