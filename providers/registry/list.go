package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"strconv"
	"unicode/utf8"

	"mcpm/providers/fetch"
	"mcpm/spec/remedy"
)

const (
	// The API sets the limits pageSize and minQueryLength.
	pageSize       = 100
	minQueryLength = 3

	maxPages    = 100
	maxListSize = 64 << 20
)

// Search returns the latest version of up to limit servers whose names contain query. It skips deleted servers. An
// empty query matches all servers.
func (c *Client) Search(ctx context.Context, query string, limit int) ([]Entry, error) {
	if query != "" && utf8.RuneCountInString(query) < minQueryLength {
		return nil, remedy.With(fmt.Errorf("%q is too short to search for", query),
			"Give at least %d characters of the server's name", minQueryLength)
	}
	found := []Entry{}
	if limit < 1 {
		return found, nil
	}
	parameters := url.Values{"version": {latest}, "limit": {strconv.Itoa(min(limit, pageSize))}}
	if query != "" {
		parameters.Set("search", query)
	}
	for entry, err := range c.list(ctx, "", parameters) {
		if err != nil {
			return nil, err
		}
		if entry.Status != Deleted {
			found = append(found, entry)
		}
		if len(found) == limit {
			break
		}
	}
	return found, nil
}

// versions returns every version of a server, including deleted versions.
func (c *Client) versions(ctx context.Context, name string) ([]Entry, error) {
	var entries []Entry
	for entry, err := range c.list(ctx, versionsPath(name), url.Values{"include_deleted": {"true"}}) {
		if fetch.Status(err) == http.StatusNotFound && len(entries) == 0 {
			break
		}
		if err != nil {
			return nil, err
		}
		if entry.Name == name {
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 {
		return nil, remedy.With(fmt.Errorf("mcp:%s: %w", name, ErrNotFound),
			"Find its name with \"mcpm search\", or set %s if it is in your company's registry", URLVariable)
	}
	return entries, nil
}

// list yields the entries of all pages. It skips a record that it cannot parse, so that one publisher cannot break
// searches for everyone.
func (c *Client) list(ctx context.Context, path string, query url.Values) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for pages, size := 0, 0; pages < maxPages && size < maxListSize; pages++ {
			page, err := c.page(ctx, path, query)
			if err != nil {
				yield(Entry{}, err)
				return
			}
			for _, record := range page.Servers {
				size += len(record)
				if entry, err := parseEntry(record); err == nil && !yield(entry, nil) {
					return
				}
			}
			if page.Metadata.NextCursor == "" {
				return
			}
			query.Set("cursor", page.Metadata.NextCursor)
		}
		yield(Entry{}, malformedError(errors.New("its list does not end")))
	}
}

type page struct {
	Servers  []json.RawMessage `json:"servers"`
	Metadata struct {
		NextCursor string `json:"nextCursor"`
	} `json:"metadata"`
}

func (c *Client) page(ctx context.Context, path string, query url.Values) (page, error) {
	data, err := c.get(ctx, path, query)
	if err != nil {
		return page{}, err
	}
	var p page
	if err := json.Unmarshal(data, &p); err != nil {
		return page{}, malformedError(err)
	}
	return p, nil
}
