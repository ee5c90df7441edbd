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
	Affected []affectedPackage `json:"affected"`
}

// fetchRecords returns the records of the hits, keyed by ID. On failure it also returns the records fetched so far.
func (c *Client) fetchRecords(ctx context.Context, hits []hit) (map[string]record, error) {
	var mu sync.Mutex
	records, requested := map[string]record{}, map[string]bool{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRecords)
	for _, h := range hits {
		if requested[h.ID] {
			continue
		}
		requested[h.ID] = true
		group.Go(func() error {
			r, err := c.fetchRecord(ctx, h.revision)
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

// fetchRecord returns one revision of an advisory, from the cache if it is there.
func (c *Client) fetchRecord(ctx context.Context, wanted revision) (record, error) {
	// The URL fragment is not sent to the server, but gives each revision its own cache entry.
	location := "/v1/vulns/" + url.PathEscape(wanted.ID) + "#" + url.PathEscape(wanted.Modified)
	r, err := fetchJSON[record](ctx, c, fetch.Request{URL: location, Limit: maxRecordSize, MaxAge: maxRecordAge})
	if err == nil && r.ID != wanted.ID {
		err = fmt.Errorf("the answer about %.100q describes another advisory", wanted.ID)
	}
	return r, err
}

// summary returns the record's summary or, since PyPI's advisories have none, the start of its details.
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

// severity returns the database's own rating or, without one, the rating of the highest score.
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

func hasMalwareID(ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool { return strings.HasPrefix(id, malwarePrefix) })
}
