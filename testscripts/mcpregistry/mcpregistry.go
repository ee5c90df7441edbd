// Package mcpregistry is an MCP registry on loopback, for tests.
package mcpregistry

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"
)

// Catalog serves the read routes of the registry's API.
type Catalog struct {
	// URL is the value for MCPM_REGISTRY_URL.
	URL string

	server *httptest.Server
	mutex  sync.Mutex
	// records is sorted by name and then by version as text, which is the real registry's order.
	records []record
	down    bool
}

type record struct {
	name, version string

	Server json.RawMessage `json:"server"`
	Meta   struct {
		Official official `json:"io.modelcontextprotocol.registry/official"`
	} `json:"_meta"`
}

type official struct {
	Status        string    `json:"status"`
	StatusMessage string    `json:"statusMessage,omitempty"`
	PublishedAt   time.Time `json:"publishedAt,omitzero"`
}

// Start returns an empty catalog that is listening.
func Start() *Catalog {
	c := &Catalog{}
	c.server = httptest.NewServer(c.routes())
	c.URL = c.server.URL
	return c
}

// Close stops the catalog.
func (c *Catalog) Close() { c.server.Close() }

// Put publishes a server.json as active. It replaces a record with the same name and version.
func (c *Catalog) Put(serverJSON []byte, published time.Time) error {
	var server struct{ Name, Version string }
	if err := json.Unmarshal(serverJSON, &server); err != nil {
		return err
	}
	if server.Name == "" || server.Version == "" {
		return errors.New("a server.json needs a name and a version")
	}
	added := record{name: server.Name, version: server.Version, Server: slices.Clone(serverJSON)}
	added.Meta.Official = official{Status: "active", PublishedAt: published}

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if i, found := c.find(server.Name, server.Version); found {
		c.records[i] = added
	} else {
		c.records = slices.Insert(c.records, i, added)
	}
	return nil
}

// SetStatus marks a version as active, deprecated or deleted. It panics if there is no such version.
func (c *Catalog) SetStatus(name, version, status, message string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	i, found := c.find(name, version)
	if !found {
		panic("the catalog has no " + name + " " + version)
	}
	c.records[i].Meta.Official.Status, c.records[i].Meta.Official.StatusMessage = status, message
}

// SetDown makes the catalog answer every request with 503, or stop doing so.
func (c *Catalog) SetDown(down bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.down = down
}

func (c *Catalog) find(name, version string) (int, bool) {
	return slices.BinarySearchFunc(c.records, record{name: name, version: version}, func(a, b record) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.version, b.version))
	})
}

func (c *Catalog) routes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v0.1/servers", c.search)
	routes.HandleFunc("GET /v0.1/servers/{name}/versions", c.listVersions)
	routes.HandleFunc("GET /v0.1/servers/{name}/versions/{version}", c.getVersion)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if c.down {
			// This header lets the client retry without waiting.
			w.Header().Set("Retry-After", "0")
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		routes.ServeHTTP(w, r)
	})
}
