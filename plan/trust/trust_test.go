package trust

import (
	"math/rand/v2"
	"testing"
	"time"

	"mcpm/providers/advisories"
	"mcpm/providers/registry"
	"mcpm/spec/lock"
)

var now = time.Date(2026, time.June, 1, 0, 0, 0, 0, time.UTC)

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func randomEvidence(random *rand.Rand) Evidence {
	release := func() Release {
		return Release{
			At: oneOf(random, time.Time{}, now.Add(time.Hour), now.Add(-time.Hour), now.Add(-FreshAge),
				now.AddDate(-1, 0, 0)),
		}
	}
	var e Evidence
	e.Pin.Provenance.State = oneOf(random, lock.Verified, lock.Absent, lock.Unavailable)
	e.Tree = Tree{
		Top: release(), Newest: []Release{release()}, Scripts: oneOf(random, nil, []string{"a 1"}),
		LookAlikes: oneOf(random, nil, []LookAlike{{}}),
	}
	e.Offer = Offer{Hazards: oneOf(random, nil, []registry.Hazard{{}}), Injection: oneOf(random, "", "orders")}
	e.Advisories.Value = oneOf(random, nil, []advisories.Advisory{{Severity: advisories.Low}}, []advisories.Advisory{{}},
		[]advisories.Advisory{{Malware: true}})
	e.Advisories.Unchecked, e.Proof.Unchecked = oneOf(random, "", "offline"), oneOf(random, "", "offline")
	e.PackageStatus.Value.Withdrawn = oneOf(random, nil, []Withdrawal{{}})
	return e
}

func TestScoreNeverFallsAsEvidenceImproves(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		e := randomEvidence(random)
		score := e.Score(now).Total
		signed, checked := e, e
		signed.Pin.Provenance.State = lock.Verified
		checked.Advisories.Unchecked, checked.Proof.Unchecked = "", ""
		for change, better := range map[string]Score{
			"aged": e.Score(now.AddDate(0, 0, 2)), "signed": signed.Score(now), "checked": checked.Score(now),
		} {
			if score < 0 || better.Total < score || better.Total > 100 {
				t.Fatalf("%+v scores %d, and %d once %s, want no fall and both in 0..100", e, score, better.Total, change)
			}
		}
	}
}

func TestScoreOfTheBestAndOfMalware(t *testing.T) {
	e := Evidence{
		Pin: lock.Pin{Provenance: lock.Provenance{State: lock.Verified}}, Tree: Tree{Top: Release{At: now.Add(-FreshAge)}},
	}
	if got := e.Score(now).Total; got != 100 {
		t.Errorf("the best evidence scores %d, want 100", got)
	}
	e.Advisories.Value = []advisories.Advisory{{Malware: true, Severity: advisories.Low}}
	if got := e.Score(now).Total; got != 0 {
		t.Errorf("malware scores %d, want 0", got)
	}
}

func TestImitatedName(t *testing.T) {
	for _, c := range []struct{ kind, name, want string }{
		{"npm", "@modelcontextprotoco1/server-filesystem", "@modelcontextprotocol/"},
		{"npm", "@model-context-protocol/anything", "@modelcontextprotocol/"},
		{"npm", "modelcontextprotocol-server-filesystem", "@modelcontextprotocol/server-filesystem"},
		{"npm", "crossenv", "cross-env"},
		{"npm", "chrome-devtool-mcp", "chrome-devtools-mcp"},
		{"npm", "nodemialer", "nodemailer"},
		{"pypi", "mcp-server-fecth", "mcp-server-fetch"},
		{"mcp", "io.github.githb/github-mcp-server", "io.github.github/"},

		{"npm", "@modelcontextprotocol/server-filesystems", ""},
		{"npm", "safer-buffer", ""},
		{"npm", "eslint", ""},
		{"npm", "expresso", ""},
		{"npm", "@types/lodash", ""},
		{"pypi", "crossenv", ""},
	} {
		if got := ImitatedName(c.kind, c.name); got != c.want {
			t.Errorf("%s:%s imitates %q, want %q", c.kind, c.name, got, c.want)
		}
	}
}
