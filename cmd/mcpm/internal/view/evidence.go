package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/plan"
	"mcpm/providers/registry"
	"mcpm/spec/finding"
)

// Verification prints a row for each pin and a column for each check.
func (p Printer) Verification(verification plan.Verification) {
	rows := [][]span{headings("server", "version", "digests", "claim", "provenance", "advisories", "store", "tools")}
	for _, server := range verification.Servers {
		provenance := result(server.Provenance)
		if server.Provenance == plan.Nothing && server.Builder != "" {
			provenance.text = string(server.Builder)
		}
		rows = append(rows, []span{
			{plain, server.Address.Name()}, {plain, cmp.Or(server.Version, "-")},
			result(server.Digests), result(server.Claim), provenance, result(server.Advisories), result(server.Store),
			result(server.Tools),
		})
	}
	if len(verification.Servers) > 0 {
		p.table(rows)
		p.line()
	}
	switch {
	case finding.Refuses(verification.Findings):
		p.line(span{bold, "The lock is refused."})
	case !verification.Complete():
		p.line(span{bold, "Not every check could be made, so the lock is neither proved nor refused."})
	case slices.ContainsFunc(verification.Servers, func(server plan.Verified) bool {
		return server.Tools == plan.Unchecked
	}):
		p.line(span{bold, "The pins hold. Some tools are unchecked."})
	default:
		p.line(span{bold, "The lock holds."})
	}
	p.Findings(verification.Findings)
}

func result(result plan.Result) span {
	switch result {
	case plan.Passed:
		return span{green, string(result)}
	case plan.Nothing:
		return span{faint, "-"}
	case plan.Failed:
		return span{red, string(result)}
	default:
		return span{yellow, string(result)}
	}
}

// Explanation prints a server with each point of its score, and who brings in a package.
func (p Printer) Explanation(why plan.Explanation) {
	if why.Server != nil {
		p.resource(*why.Server)
		p.line()
		if why.Trust == nil {
			p.Say("It has no score: " + unpinned(why.Server.Values) + ".")
		} else {
			rows := [][]span{headings("trust", fmt.Sprintf("%3d of 100", why.Trust.Total), "")}
			for _, point := range why.Trust.Points {
				points := fmt.Sprintf("%3d", point.Points)
				if point.Of > 0 {
					points += fmt.Sprint(" of ", point.Of)
				}
				rows = append(rows, []span{{plain, "  " + point.Name}, {plain, points}, {plain, point.Why}})
			}
			p.table(rows)
		}
		p.Findings(why.Findings)
	}
	if len(why.Packages) == 0 {
		return
	}
	if why.Server != nil {
		p.line()
	}
	rows := [][]span{headings("package", "version", "brought in by")}
	for _, carrier := range why.Packages {
		rows = append(rows, []span{{plain, carrier.Name}, {plain, carrier.Version}, {plain, carrier.Server.String()}})
	}
	p.table(rows)
}

// Matches prints the result of a search.
func (p Printer) Matches(matches plan.Matches) {
	for _, match := range matches.Servers {
		heading := []span{
			{bold, match.Source}, {plain, "  " + match.Version},
			{faint, "  " + cmp.Or(strings.Join(match.Via, ", "), "nothing that mcpm can run")},
		}
		if match.Status != registry.Active {
			heading = append(heading, span{yellow, "  " + string(match.Status)})
		}
		p.line(heading...)
		p.Say("  " + match.Description)
	}
	if len(matches.Servers) == 0 {
		p.Say("No server's name holds that. Try a shorter word.")
		return
	}
	p.line()
	p.Say(`Anyone can list a server, and the descriptions are their publishers'. Add one with "mcpm add SOURCE".`)
}
