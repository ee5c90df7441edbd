// Package registry reads an MCP registry, either the official one or a company's own.
//
// A registry holds unsigned metadata that anyone may publish. An [Entry] is the registry's current record of a
// server, and an [Offer] is the part of it that mcpm locks and uses. An entry may name a package and set the
// server's arguments and variables. It cannot affect where packages come from or how their runtime is started.
package registry

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"mcpm/providers/fetch"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

// URLVariable names the environment variable that holds [Options.URL].
const URLVariable = "MCPM_REGISTRY_URL"

const (
	defaultURL = "https://registry.modelcontextprotocol.io"

	maxResponseSize = 16 << 20
	requestTimeout  = 2 * time.Minute
)

// ErrNotFound is wrapped by the errors for a server or a version that the registry does not have.
var ErrNotFound = errors.New("it is not in the MCP registry")

// Options says which registry a [Client] reads.
type Options struct {
	// URL is the registry's address without the API version. The default is the official registry. A user and
	// password in the URL are sent only to that address.
	URL string
	// CacheDir, if set, is the folder under which responses are cached.
	CacheDir string
	// Offline forbids network access. Requests are then answered from the cache where possible.
	Offline bool
}

// Client reads one registry. It revalidates every cached answer, because a version can be deleted as malware at any
// time. It is safe for concurrent use.
type Client struct {
	connect func() (connection, error)
}

type connection struct {
	serversURL string
	client     *fetch.Client
}

// New returns a client. It does no I/O.
func New(options Options) *Client {
	return &Client{connect: sync.OnceValues(options.connect)}
}

func (o Options) connect() (connection, error) {
	base, err := url.Parse(cmp.Or(o.URL, defaultURL))
	if err != nil || !isSecure(base) || base.RawQuery+base.Fragment != "" {
		return connection{}, remedy.With(fmt.Errorf("%s is not the address of an MCP registry", URLVariable),
			"Set it to an https URL without a query; plain http is only for this machine")
	}
	network := fetch.FromEnvironment()
	network.Offline = o.Offline
	if o.CacheDir != "" {
		network.CacheDir = filepath.Join(o.CacheDir, "registry")
	}
	if base.User != nil {
		password, _ := base.User.Password()
		pair := base64.StdEncoding.EncodeToString([]byte(base.User.Username() + ":" + password))
		network.Credentials, base.User = []fetch.Credential{{Prefix: base, Authorization: "Basic " + pair}}, nil
	}
	client, err := fetch.New(network)
	return connection{serversURL: strings.TrimRight(base.String(), "/") + "/v0.1/servers", client: client}, err
}

// Get returns one version as the registry has it now, even if the version has been deleted.
func (c *Client) Get(ctx context.Context, name, version string) (Entry, error) {
	if !isName(name) || !isVersion(version) {
		return Entry{}, fmt.Errorf("%q: %w", label(name, version), ErrNotFound)
	}
	data, err := c.get(ctx, versionsPath(name)+"/"+url.PathEscape(version), url.Values{"include_deleted": {"true"}})
	if fetch.Status(err) == http.StatusNotFound {
		return Entry{}, remedy.With(fmt.Errorf("%s: %w", label(name, version), ErrNotFound),
			"Check that %s names the registry that it came from", URLVariable)
	}
	if err != nil {
		return Entry{}, err
	}
	entry, err := parseEntry(data)
	if err != nil {
		return Entry{}, malformedError(err)
	}
	if entry.Name != name || entry.Version != version && version != latest {
		return Entry{}, malformedError(fmt.Errorf("it is %s, not %s", label(entry.Name, entry.Version),
			label(name, version)))
	}
	return entry, nil
}

func versionsPath(name string) string { return "/" + url.PathEscape(name) + "/versions" }

func (c *Client) get(ctx context.Context, path string, query url.Values) ([]byte, error) {
	registry, err := c.connect()
	if err != nil {
		return nil, err
	}
	data, err := registry.client.Bytes(ctx, fetch.Request{
		URL:     registry.serversURL + path + "?" + query.Encode(),
		Accept:  "application/json",
		Limit:   maxResponseSize,
		MaxAge:  fetch.Revalidate,
		Timeout: requestTimeout,
	})
	if err != nil && !errors.Is(err, source.ErrOffline) {
		err = remedy.With(fmt.Errorf("asking the MCP registry: %w", err),
			"Check the connection and %s, then try again", URLVariable)
	}
	return data, err
}

// malformedError returns the error for an unusable answer, such as a proxy's sign-in page. It counts as an outage.
func malformedError(cause error) error {
	return remedy.With(fmt.Errorf("%w: the MCP registry's answer cannot be used: %w", source.ErrUnavailable, cause),
		"Check that %s is the address of an MCP registry", URLVariable)
}
