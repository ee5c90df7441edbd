package mcpregistry

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/Masterminds/semver/v3"
)

// pageSize is small, so that every test has to follow a cursor.
const pageSize = 2

func (c *Catalog) search(w http.ResponseWriter, r *http.Request) {
	query := strings.ToLower(r.FormValue("search"))
	if query != "" && len(query) < 3 {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	servePage(w, r, c.matching(r, r.FormValue("version"), func(name string) bool {
		return strings.Contains(strings.ToLower(name), query)
	}))
}

func (c *Catalog) listVersions(w http.ResponseWriter, r *http.Request) {
	if found := c.matching(r, "", namedBy(r)); len(found) > 0 {
		servePage(w, r, found)
	} else {
		http.NotFound(w, r)
	}
}

func (c *Catalog) getVersion(w http.ResponseWriter, r *http.Request) {
	if found := c.matching(r, r.PathValue("version"), namedBy(r)); len(found) > 0 {
		serveJSON(w, found[0])
	} else {
		http.NotFound(w, r)
	}
}

func namedBy(r *http.Request) func(string) bool {
	return func(name string) bool { return name == r.PathValue("name") }
}

// matching returns the records that have the version and whose name acceptsName accepts. An empty version matches all,
// and "latest" matches each server's newest. Deleted records are included only if the request asks for them.
func (c *Catalog) matching(r *http.Request, version string, acceptsName func(string) bool) []record {
	found := slices.DeleteFunc(slices.Clone(c.records), func(each record) bool {
		return !acceptsName(each.name) || each.Meta.Official.Status == "deleted" && r.FormValue("include_deleted") != "true"
	})
	return slices.DeleteFunc(slices.Clone(found), func(each record) bool {
		if version == "latest" {
			return slices.ContainsFunc(found, each.isOlderThan)
		}
		return version != "" && each.version != version
	})
}

func (r record) isOlderThan(other record) bool {
	if r.name != other.name {
		return false
	}
	version, err := semver.NewVersion(r.version)
	otherVersion, otherErr := semver.NewVersion(other.version)
	if err == nil && otherErr == nil {
		return version.LessThan(otherVersion)
	}
	return r.Meta.Official.PublishedAt.Before(other.Meta.Official.PublishedAt)
}

func servePage(w http.ResponseWriter, r *http.Request, records []record) {
	var page struct {
		Servers  []record `json:"servers"`
		Metadata struct {
			Count      int    `json:"count"`
			NextCursor string `json:"nextCursor,omitempty"`
		} `json:"metadata"`
	}
	cursor, _ := strconv.Atoi(r.FormValue("cursor"))
	end := min(cursor+pageSize, len(records))
	page.Servers = records[min(cursor, end):end]
	page.Metadata.Count = len(page.Servers)
	if end < len(records) {
		page.Metadata.NextCursor = strconv.Itoa(end)
	}
	serveJSON(w, page)
}

func serveJSON[T any](w http.ResponseWriter, body T) {
	w.Header().Set("Content-Type", "application/json")
	// Encoding fails only if the client has disconnected.
	_ = json.NewEncoder(w).Encode(body)
}
