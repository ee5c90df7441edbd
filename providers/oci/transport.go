package oci

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/google/go-containerregistry/pkg/name"
)

// maxResponseSize is large enough for any manifest, configuration or signature.
const maxResponseSize = 16 << 20

var errPlainHTTP = errors.New("mcpm uses plain http only for a registry on this machine")

type layerSizeKey struct{}

// withLayerSize raises the limit on response size by the size of a layer.
func withLayerSize(ctx context.Context, size int64) context.Context {
	return context.WithValue(ctx, layerSizeKey{}, size)
}

// restrictedTransport limits the size of each response, and requires HTTPS except on loopback. The registry library
// would otherwise try plain HTTP for every private address, and send the password unencrypted.
type restrictedTransport struct {
	next http.RoundTripper
	// isLocal is true if the registry itself is on a loopback address.
	isLocal bool
}

func newRestrictedTransport(next http.RoundTripper, registry name.Registry) restrictedTransport {
	return restrictedTransport{next: next, isLocal: isLoopback(&url.URL{Host: registry.RegistryStr()})}
}

func (t restrictedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" && (!t.isLocal || !isLoopback(request.URL)) {
		return nil, errPlainHTTP
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	layerSize, _ := request.Context().Value(layerSizeKey{}).(int64)
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponseSize+layerSize)
	return response, nil
}

func isLoopback(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	return address.Hostname() == "localhost" || err == nil && ip.IsLoopback()
}
