// Package advisories asks an OSV service for the known vulnerabilities and malware in packages. The service learns
// the names and versions that it is asked about. An advisory's text is untrusted, and not safe to print.
package advisories

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpm/providers/fetch"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

const (
	defaultURL = "https://api.osv.dev"
	// requestTimeout limits one request. It is longer than the 35 seconds that OSV allows itself for a batch.
	requestTimeout = 45 * time.Second
	// queryTimeout limits all the requests of one [Client.Query] together.
	queryTimeout = 2 * time.Minute
)

// Options configures a [Client].
type Options struct {
	// URL is the service's address without /v1. The default is the public OSV service.
	URL string
	// CacheDir is the folder under which advisory records are cached. The list of advisories for a package is never
	// cached.
	CacheDir string
	// Offline makes every query fail with [source.ErrOffline].
	Offline bool
}

// Advisory is one vulnerability or malware report for one package.
type Advisory struct {
	ID       string   `json:"id"`
	Package  string   `json:"package"`
	Version  string   `json:"version"`
	Summary  string   `json:"summary,omitempty"`
	Severity Severity `json:"severity,omitempty"`
	// Fixed is the next version that is not affected, if one is known.
	Fixed   string `json:"fixed,omitempty"`
	Malware bool   `json:"malware,omitempty"`
}

// Client queries one OSV service. It is safe for concurrent use.
type Client struct {
	url        string
	httpClient func() (*fetch.Client, error)
}

// New returns a client. It does no I/O.
func New(options Options) *Client {
	network := fetch.FromEnvironment()
	network.Offline, network.ResponseTimeout = options.Offline, requestTimeout
	if options.CacheDir != "" {
		network.CacheDir = filepath.Join(options.CacheDir, "advisories")
	}
	return &Client{
		url:        strings.TrimRight(cmp.Or(options.URL, defaultURL), "/"),
		httpClient: sync.OnceValues(func() (*fetch.Client, error) { return fetch.New(network) }),
	}
}

// Query returns the advisories for packages, sorted by package, version and ID. If several advisories describe the
// same flaw, Query keeps the most severe.
//
// An error wraps [source.ErrUnavailable], and comes with the advisories found before the failure. If those include
// malware there is no error, so that an outage cannot hide the malware.
func (c *Client) Query(ctx context.Context, ecosystem string, packages []source.Package) ([]Advisory, error) {
	ctx, cancel := context.WithTimeout(ctx, queryTimeout)
	defer cancel()
	hits, searchErr := c.search(ctx, queriesFor(ecosystem, packages))
	records, recordsErr := c.fetchRecords(ctx, hits)
	found := toAdvisories(hits, records)
	err := cmp.Or(searchErr, recordsErr)
	if err == nil || slices.ContainsFunc(found, func(a Advisory) bool { return a.Malware }) {
		return found, nil
	}
	advice := "Try again, or check MCPM_OSV_URL and your proxy"
	if errors.Is(err, source.ErrOffline) {
		advice = "Run again without --offline"
	}
	return found, fetch.Unavailable(remedy.With(fmt.Errorf("asking OSV for advisories: %w", err), "%s", advice))
}

// fetchJSON sends a request whose URL is a path on the service, and decodes the response.
func fetchJSON[T any](ctx context.Context, c *Client, request fetch.Request) (response T, err error) {
	network, err := c.httpClient()
	if err != nil {
		return response, err
	}
	request.URL, request.Accept, request.Timeout = c.url+request.URL, "application/json", requestTimeout
	data, err := network.Bytes(ctx, request)
	if err != nil {
		return response, err
	}
	if err := json.Unmarshal(data, &response); err != nil {
		return response, fmt.Errorf("the answer is not in OSV's format: %w", err)
	}
	return response, nil
}
