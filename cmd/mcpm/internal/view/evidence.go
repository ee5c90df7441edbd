package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan/audit/search"
	"mcpm/plan/audit/verify"
	"mcpm/plan/audit/why"
	"mcpm/providers/registry"
	"mcpm/spec/finding"
)

// Verification prints a row for each pin and a column for each check.
func (p Printer) Verification(verification verify.Report) {
	rows := [][]span{headings("server", "version", "digests", "claim", "provenance", "advisories", "store", "tools")}
	for _, server := range slices.Concat(verification.Servers, verification.Skills) {
		provenance := resultCell(server.Provenance)
		if server.Provenance == verify.NotApplicable && server.ProvenanceState != "" {
			provenance.text = string(server.ProvenanceState)
		}
		rows = append(rows, []span{
			{plain, rowName(server.Address)}, {plain, cmp.Or(server.Version, "-")},
			resultCell(server.Digests), resultCell(server.RegistryEntry), provenance, resultCell(server.Advisories),
			resultCell(server.Store), resultCell(server.Tools),
		})
	}
	if len(rows) > 1 {
		p.table(rows)
		p.line()
	}
	switch {
	case finding.HasError(verification.Findings):
		p.line(span{bold, "The lock is refused."})
	case !verification.Complete():
		p.line(span{bold, "Not every check could be made, so the lock is neither proved nor refused."})
	case slices.ContainsFunc(verification.Servers, func(server verify.Checks) bool {
		return server.Tools == verify.Unchecked
	}):
		p.line(span{bold, "The pins hold. Some tools are unchecked."})
	default:
		p.line(span{bold, "The lock holds."})
	}
	p.Findings(verification.Findings)
}

func resultCell(result verify.Result) span {
	switch result {
	case verify.Passed:
		return span{green, string(result)}
	case verify.NotApplicable:
		return span{faint, "-"}
	case verify.Failed:
		return span{red, string(result)}
	default:
		return span{yellow, string(result)}
	}
}

// Explanation prints the result of "mcpm why": a server with the breakdown of its trust score, or the servers that
// depend on a package.
func (p Printer) Explanation(explanation why.Explanation) {
	subject := cmp.Or(explanation.Server, explanation.Skill)
	if subject != nil {
		p.instance(*subject)
		p.line()
		switch {
		case explanation.Trust == nil && explanation.Skill != nil:
			p.Println("It has no score: it comes from a folder of the repository.")
		case explanation.Trust == nil:
			p.Println("It has no score: " + p.describe(explanation.Server.Object).Unpinned + ".")
		default:
			rows := [][]span{headings("trust", fmt.Sprintf("%3d of 100", explanation.Trust.Total), "")}
			for _, point := range explanation.Trust.Points {
				points := fmt.Sprintf("%3d", point.Points)
				if point.Max > 0 {
					points += fmt.Sprint(" of ", point.Max)
				}
				rows = append(rows, []span{{plain, "  " + point.Name}, {plain, points}, {plain, point.Why}})
			}
			p.table(rows)
		}
		p.Findings(explanation.Findings)
	}
	if len(explanation.Packages) == 0 {
		return
	}
	if subject != nil {
		p.line()
	}
	rows := [][]span{headings("package", "version", "brought in by")}
	for _, pkg := range explanation.Packages {
		rows = append(rows, []span{{plain, pkg.Name}, {plain, pkg.Version}, {plain, pkg.Owner.String()}})
	}
	p.table(rows)
}

// Matches prints the result of a search.
func (p Printer) Matches(matches search.Matches) {
	for _, match := range matches.Servers {
		heading := []span{
			{bold, match.Source}, {plain, "  " + match.Version},
			{faint, "  " + cmp.Or(strings.Join(match.Via, ", "), "nothing that mcpm can run")},
		}
		if match.Status != registry.Active {
			heading = append(heading, span{yellow, "  " + string(match.Status)})
		}
		p.line(heading...)
		p.Println("  " + match.Description)
	}
	if len(matches.Servers) == 0 {
		p.Println("No server's name contains that word. Try a shorter word.")
		return
	}
	p.line()
	p.Println(`Anyone can list a server, and the descriptions are their publishers'. Add one with "mcpm add SOURCE".`)
}
