package server

import (
	"strings"
	"testing"

	"mcpm/guard/pins"
	"mcpm/plan/change"
	"mcpm/spec/lock"
)

func TestRow(t *testing.T) {
	pinned := func(source, version, digest string, provenance lock.Provenance) *Object {
		return &Object{
			Source: source, Version: version, Digest: digest, Provenance: provenance, Tools: lock.Capture{Digest: "d"},
		}
	}
	signed := lock.Provenance{State: lock.Verified, Builder: lock.Builder{Repository: "https://github.com/acme/a"}}
	first, score := pinned("npm:a", "1.0.0", "x", signed), 100
	tools := &change.ToolsDiff{Changes: []pins.Difference{
		{Key: pins.Key{Kind: pins.Instructions}, Sign: pins.Reworded}, {Key: pins.Key{Kind: pins.Tool}, Sign: pins.Added},
		{Key: pins.Key{Kind: pins.Tool}, Sign: pins.Added}, {Key: pins.Key{Kind: pins.Prompt}, Sign: pins.Removed},
	}}
	for want, c := range map[string]change.Change{
		"npm:a 1.0.0|github.com/acme/a|90|unchanged": {After: first, Trust: &change.TrustDiff{After: 90}},
		"npm:a 1.0.0|github.com/acme/a||":            {Before: first},
		"1.0.0 → 2.0.0|github.com/acme/a → unsigned|100 → 60|instructions changed, 2 added, 1 prompt removed": {
			Before: first, After: pinned("npm:a", "2.0.0", "y", lock.Provenance{State: lock.Absent}),
			Trust: &change.TrustDiff{Before: &score, After: 60}, Tools: tools,
		},
		"1.0.0, with other bytes|github.com/acme/a||unchanged": {
			Before: first, After: pinned("npm:a", "1.0.0", "y", signed),
		},
		"npm:a 1.0.0 → npm:b 1.0.0|github.com/acme/a||unchanged": {
			Before: first, After: pinned("npm:b", "1.0.0", "y", signed),
		},
		"npm:a 1.0.0 → node a.js|github.com/acme/a → none||not captured": {
			Before: first, After: &Object{Command: []string{"node", "a.js"}},
		},
		"https://a.example|none||not captured": {After: &Object{URL: "https://a.example"}},
	} {
		var texts []string
		for _, cell := range first.Row(c) {
			texts = append(texts, cell.Text)
		}
		if got := strings.Join(texts, "|"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
