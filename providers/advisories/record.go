package advisories

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"mcpm/providers/fetch"
)

const (
	maxRecordSize   = 4 << 20
	maxRecordAge    = 30 * 24 * time.Hour
	parallelRecords = 8
	malwarePrefix   = "MAL-"
)

// record is the part of the OSV schema that mcpm reads.
type record struct {
	ID        string   `json:"id"`
	Aliases   []string `json:"aliases"`
	Summary   string   `json:"summary"`
	Details   string   `json:"details"`
	Withdrawn string   `json:"withdrawn"`
	Severity  []struct {
		Score string `json:"score"`
	} `json:"severity"`
	DatabaseSpecific struct {
		Severity Severity `json:"severity"`
	} `json:"database_specific"`
	Affected []affected `json:"affected"`
}

// records returns by ID the records of the hits, or on failure those that it got.
func (c *Client) records(ctx context.Context, hits []hit) (map[string]record, error) {
	var mu sync.Mutex
	records, asked := map[string]record{}, map[string]bool{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRecords)
	for _, h := range hits {
		if asked[h.ID] {
			continue
		}
		asked[h.ID] = true
		group.Go(func() error {
			r, err := c.record(ctx, h.revision)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			records[h.ID] = r
			return nil
		})
	}
	return records, group.Wait()
}

func (c *Client) record(ctx context.Context, wanted revision) (record, error) {
	// A fragment is not sent, but gives each revision its own place in the cache.
	location := "/v1/vulns/" + url.PathEscape(wanted.ID) + "#" + url.PathEscape(wanted.Modified)
	r, err := ask[record](ctx, c, fetch.Request{URL: location, Limit: maxRecordSize, MaxAge: maxRecordAge})
	if err == nil && r.ID != wanted.ID {
		err = fmt.Errorf("the answer about %.100q describes another advisory", wanted.ID)
	}
	return r, err
}

// summary makes do with the start of the details, since PyPI's advisories have no other.
func (r record) summary() string {
	const maxRunes = 200
	text := r.Summary
	if text == "" {
		text, _, _ = strings.Cut(strings.TrimSpace(r.Details), "\n")
	}
	if runes := []rune(text); len(runes) > maxRunes {
		return string(runes[:maxRunes-1]) + "…"
	}
	return text
}

// severity prefers the database's own word to the highest of the scores.
func (r record) severity() Severity {
	if r.DatabaseSpecific.Severity != Unknown {
		return r.DatabaseSpecific.Severity
	}
	var highest float64
	for _, rating := range r.Severity {
		highest = max(highest, baseScore(rating.Score))
	}
	return severityOf(highest)
}

func namesMalware(ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return strings.HasPrefix(id, malwarePrefix) })
}
