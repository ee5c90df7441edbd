package advisories

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"mcpm/providers/fetch"
	"mcpm/providers/source"
)

const (
	batchSize       = 1000
	maxResponseSize = 32 << 20
	maxPages        = 100
	maxHits         = 10_000
)

type packageName struct {
	Ecosystem string `json:"ecosystem"`
	Name      string `json:"name"`
}

// release is one version of a package.
type release struct {
	Package packageName `json:"package"`
	Version string      `json:"version"`
}

type query struct {
	release
	PageToken string `json:"page_token,omitempty"`
}

// revision identifies one version of an advisory.
type revision struct {
	ID       string `json:"id"`
	Modified string `json:"modified"`
}

// hit says that an advisory applies to a release.
type hit struct {
	release
	revision
}

// page is one page of OSV's answer to a query. NextPageToken is empty on the last page.
type page struct {
	Vulns         []revision `json:"vulns"`
	NextPageToken string     `json:"next_page_token"`
}

// queriesFor returns one query per release. It skips packages without a version, for which OSV would report on all
// versions.
func queriesFor(ecosystem string, packages []source.Package) []query {
	var queries []query
	seen := map[release]bool{}
	for _, p := range packages {
		if r := (release{packageName{ecosystem, p.Name}, p.Version}); p.Version != "" && !seen[r] {
			seen[r] = true
			queries = append(queries, query{release: r})
		}
	}
	return queries
}

// search returns the hits for the queries. On failure it also returns the hits found so far.
func (c *Client) search(ctx context.Context, queries []query) ([]hit, error) {
	var hits []hit
	for range maxPages {
		var unfinished []query
		for batch := range slices.Chunk(queries, batchSize) {
			pages, err := c.queryBatch(ctx, batch)
			if err != nil {
				return hits, err
			}
			for i, p := range pages {
				if len(hits)+len(p.Vulns) > maxHits {
					return nil, fmt.Errorf("the answer has more than %d advisories, the most that mcpm reads", maxHits)
				}
				for _, found := range p.Vulns {
					hits = append(hits, hit{batch[i].release, found})
				}
				if p.NextPageToken != "" {
					unfinished = append(unfinished, query{batch[i].release, p.NextPageToken})
				}
			}
		}
		queries = unfinished
		if len(queries) == 0 {
			return hits, nil
		}
	}
	return hits, fmt.Errorf("the answer has more than %d pages, the most that mcpm reads", maxPages)
}

// queryBatch returns a page of results for each query, in order.
func (c *Client) queryBatch(ctx context.Context, batch []query) ([]page, error) {
	body, err := json.Marshal(map[string][]query{"queries": batch})
	if err != nil {
		return nil, err
	}
	response, err := fetchJSON[struct {
		Results []page `json:"results"`
	}](ctx, c, fetch.Request{URL: "/v1/querybatch", Body: body, Limit: maxResponseSize})
	if err == nil && len(response.Results) != len(batch) {
		err = fmt.Errorf("the answer has %d results for %d packages", len(response.Results), len(batch))
	}
	return response.Results, err
}
