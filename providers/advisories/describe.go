package advisories

import (
	"cmp"
	"slices"
)

// toAdvisories converts hits to advisories. If a hit's record is missing, the advisory has only what its ID reveals.
func toAdvisories(hits []hit, records map[string]record) []Advisory {
	var found []Advisory
	for _, h := range hits {
		if r := records[h.ID]; r.Withdrawn == "" {
			found = append(found, Advisory{
				ID: h.ID, Package: h.Package.Name, Version: h.Version,
				Summary: r.summary(), Severity: r.severity(), Fixed: r.fixedAfter(h.release),
				Malware: hasMalwareID([]string{h.ID}) || hasMalwareID(r.Aliases),
			})
		}
	}
	found = withoutAliases(found, records)
	slices.SortFunc(found, func(a, b Advisory) int {
		return cmp.Or(cmp.Compare(a.Package, b.Package), cmp.Compare(a.Version, b.Version), cmp.Compare(a.ID, b.ID))
	})
	return found
}

// withoutAliases keeps only the most severe of the advisories that several databases have for the same flaw.
func withoutAliases(found []Advisory, records map[string]record) []Advisory {
	type flaw struct{ name, version, id string }
	slices.SortFunc(found, func(a, b Advisory) int {
		return cmp.Or(cmp.Compare(b.severityRank(), a.severityRank()), cmp.Compare(a.ID, b.ID))
	})
	var distinct []Advisory
	seen := map[flaw]bool{}
	for _, a := range found {
		ids := append([]string{a.ID}, records[a.ID].Aliases...)
		if !slices.ContainsFunc(ids, func(id string) bool { return seen[flaw{a.Package, a.Version, id}] }) {
			distinct = append(distinct, a)
		}
		for _, id := range ids {
			seen[flaw{a.Package, a.Version, id}] = true
		}
	}
	return distinct
}

// severityRank returns a number that grows with the advisory's severity. Malware ranks above every severity.
func (a Advisory) severityRank() int {
	if a.Malware {
		return len(severities)
	}
	return slices.Index(severities, a.Severity)
}
