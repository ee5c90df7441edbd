package oci

import (
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/google/go-containerregistry/pkg/name"
)

// maxResponseSize has room for any manifest, configuration or bundle.
const maxResponseSize = 16 << 20

var errPlainHTTP = errors.New("mcpm uses plain http only for a registry on this machine")

type roomKey struct{}

// withRoomFor raises the bound on responses by the size of a layer.
func withRoomFor(ctx context.Context, size int64) context.Context {
	return context.WithValue(ctx, roomKey{}, size)
}

// guardedTransport bounds each response, and keeps to https where the library
// would not: it tries plain http for every private address, password and all.
type guardedTransport struct {
	next    http.RoundTripper
	isLocal bool
}

func newGuardedTransport(next http.RoundTripper, registry name.Registry) guardedTransport {
	return guardedTransport{next: next, isLocal: isLoopback(&url.URL{Host: registry.RegistryStr()})}
}

func (t guardedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" && (!t.isLocal || !isLoopback(request.URL)) {
		return nil, errPlainHTTP
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	room, _ := request.Context().Value(roomKey{}).(int64)
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponseSize+room)
	return response, nil
}

func isLoopback(address *url.URL) bool {
	ip, err := netip.ParseAddr(address.Hostname())
	return address.Hostname() == "localhost" || err == nil && ip.IsLoopback()
}
