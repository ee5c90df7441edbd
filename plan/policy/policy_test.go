package policy

import (
	"testing"
	"time"

	"mcpm/plan/trust"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

func TestBuilderChangesThatCountAsDrift(t *testing.T) {
	first := lock.Builder{
		Issuer: "ci", Repository: "https://git.example/acme/mail", RepositoryID: "1", OwnerID: "2",
		Workflow: "release.yml",
	}
	for name, test := range map[string]struct {
		change func(*lock.Builder)
		drift  bool
	}{
		"the same":         {func(*lock.Builder) {}, false},
		"renamed":          {func(b *lock.Builder) { b.Repository += "-mcp" }, false},
		"name taken again": {func(b *lock.Builder) { b.RepositoryID = "3" }, true},
		"transferred":      {func(b *lock.Builder) { b.OwnerID = "3" }, true},
		"other workflow":   {func(b *lock.Builder) { b.Workflow = "test.yml" }, true},
		"other issuer":     {func(b *lock.Builder) { b.Issuer = "other" }, true},
		"no ids, same URL": {func(b *lock.Builder) { b.RepositoryID, b.OwnerID = "", "" }, false},
		"no ids, new URL":  {func(b *lock.Builder) { b.RepositoryID, b.Repository = "", b.Repository+"2" }, true},
	} {
		second := first
		test.change(&second)
		pin := func(builder lock.Builder) lock.Pin {
			return lock.Pin{Source: "npm:mail", Provenance: lock.Provenance{State: lock.Verified, Builder: builder}}
		}
		c := checker{
			ServerEvidence: ServerEvidence{Evidence: &trust.Evidence{Pin: pin(second)}, Replaces: []lock.Pin{pin(first)}},
		}
		c.checkProvenance()
		if drift := len(c.findings) == 1 && c.findings[0].Rule == finding.ProvenanceDrift; drift != test.drift {
			t.Errorf("%s: got the findings %v, want drift: %t", name, c.findings, test.drift)
		}
	}
}

func TestWaiverHoldsThroughItsLastDay(t *testing.T) {
	until := time.Date(2027, time.January, 15, 0, 0, 0, 0, time.UTC)
	rules := Rules{
		Policy:  stack.Policy{AllowedSources: []string{}},
		Waivers: []stack.Waiver{{Rule: finding.SourceNotAllowed, Servers: []string{"a"}, Until: until, Reason: "trial"}},
	}
	for after, refused := range map[time.Duration]bool{24*time.Hour - time.Second: false, 24 * time.Hour: true} {
		findings := rules.Check(map[string]ServerEvidence{"a": {}}, until.Add(after))
		if finding.HasError(findings) != refused {
			t.Errorf("%s into the last day: got the findings %v, want a refusal: %t", after, findings, refused)
		}
	}
	if findings := rules.Check(map[string]ServerEvidence{"b": {}}, until); !finding.HasError(findings) {
		t.Errorf("a server without a waiver has the findings %v, want a refusal", findings)
	}
}
