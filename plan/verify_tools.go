package plan

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/pins"
	"mcpm/plan/pinning"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
)

// ToRecapture names the servers whose capture is to be held against what they say now: each
// URL, and with local each of the others that may be run.
func (v Verification) ToRecapture(local bool) []string {
	var names []string
	for _, name := range keysOf(v.Desired.Recipes) {
		_, captured := v.Desired.Captures[name]
		refused := slices.ContainsFunc(v.Findings, func(f finding.Finding) bool {
			return f.Address == addr.Server(name) && f.Severity == finding.Error && f.Rule != finding.PoisonedDefinition
		})
		if !refused && !v.Desired.Recipes[name].Idle &&
			(local || captured && v.Desired.Recipes[name].Server.Remote != nil) {
			names = append(names, name)
		}
	}
	return names
}

// WithCaptures returns the verification once servers have been asked again.
func (v Verification) WithCaptures(captures pinning.Captures) (Verification, error) {
	v.Servers, v.Findings = slices.Clone(v.Servers), slices.Clone(v.Findings)
	for _, name := range keysOf(captures) {
		at := slices.IndexFunc(v.Servers, func(row Verified) bool { return row.Address == addr.Server(name) })
		if at < 0 {
			at, v.Servers = len(v.Servers), append(v.Servers, Verified{
				Address: addr.Server(name), Digests: Nothing, Claim: Nothing, Provenance: Nothing, Advisories: Nothing,
				Store: Nothing,
			})
		}
		now, err := pins.ParseCatalog(captures[name].Tools)
		if err != nil {
			return Verification{}, err
		}
		v.Servers[at].Tools = v.compareTools(name, captures[name].Capture, now)
	}
	slices.SortFunc(v.Servers, func(a, b Verified) int { return addr.Compare(a.Address, b.Address) })
	finding.Sort(v.Findings)
	return v, nil
}

func (v *Verification) compareTools(name string, capture lock.Capture, now pins.Catalog) Result {
	address, locked := addr.Server(name), v.Desired.Captures[name]
	note := func(severity finding.Severity, rule finding.Rule, predicate, remedy string, output []string) {
		v.Findings = append(v.Findings, finding.Finding{
			Rule: rule, Severity: severity, Address: address, Message: fmt.Sprintf("%s %s", address, predicate),
			Remedy: remedy, Output: output,
		})
	}
	relock := fmt.Sprintf(`Run "mcpm lock --probe %s" and review the difference.`, address)
	if locked.Issuer != "" && capture.Issuer != "" && capture.Issuer != locked.Issuer {
		note(finding.Error, finding.IssuerChanged,
			fmt.Sprintf("now sends its users to sign in at %s, and the lock has %s", capture.Issuer, locked.Issuer),
			"No token or secret goes there until the lock has it. Ask the server's owner. "+relock, nil)
		return Failed
	}
	differences := pins.Compare(v.Desired.catalogs[name], now)
	// A tool that is missing harms nobody, and a server without its secrets may show fewer.
	changes := slices.DeleteFunc(slices.Clone(differences), func(d pins.Difference) bool {
		return d.Sign == pins.Removed
	})
	switch local := v.Desired.Recipes[name].Server.Remote == nil; {
	case capture.Digest == "" && locked.Capture == capture && local && capture.State == lock.Unlisted:
		return Nothing
	case capture.Digest == "":
		v.unreached = v.unreached || !local && locked.Digest != "" && capture.Reason != lock.WantsCredentials
		note(finding.Warning, finding.ToolsUnchecked, "could not be asked for its tools: "+capture.Reason,
			"Run this where the server can be started or reached, and signed in to.", nil)
	case len(differences) == 0 && locked.Digest != "":
		return Passed
	case local && locked.State == lock.Probed:
		note(finding.Warning, finding.ToolsUnchecked,
			"was captured with its real secrets and grants, and says something else without them", relock,
			outline(differences))
	case len(changes) == 0 && locked.Digest != "":
		note(finding.Warning, finding.ToolsDrift, "no longer has all that the lock has", relock, outline(differences))
		return Warned
	default:
		note(finding.Error, finding.ToolsDrift, "tells a model what the lock does not have", relock, outline(differences))
		return Failed
	}
	return Unchecked
}

// outline shows the first lines of some differences.
func outline(differences []pins.Difference) []string {
	const most = 40
	var lines []string
	for _, difference := range differences {
		lines = append(lines, string(difference.Sign)+" "+difference.String())
		for _, line := range difference.Lines {
			lines = append(lines, "  "+string(line.Sign)+" "+strings.TrimPrefix(line.Field+": "+line.Text, ": "))
		}
	}
	if len(lines) > most {
		lines = append(lines[:most], fmt.Sprintf("and %d more lines", len(lines)-most))
	}
	return lines
}
