package verify

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/pins"
	"mcpm/plan/pinning"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/sorted"
)

// ServersToAsk names the servers whose current tools are to be compared with the lock. These are the remote servers
// whose tools are locked or, with includeLocal, all servers. It leaves out the servers that the policy refuses, and
// those that are off by default and have no capture.
func (r Report) ServersToAsk(includeLocal bool) []string {
	var names []string
	for _, name := range sorted.Keys(r.Desired.CaptureSpecs) {
		_, captured := r.Desired.Captures[name]
		refused := slices.ContainsFunc(r.Findings, func(f finding.Finding) bool {
			return f.Address == addr.Server(name) && f.Severity == finding.Error && f.Rule != finding.PoisonedDefinition
		})
		if !refused && (captured || !r.Desired.CaptureSpecs[name].Optional) &&
			(includeLocal || captured && r.Desired.CaptureSpecs[name].Server.Remote != nil) {
			names = append(names, name)
		}
	}
	return names
}

// WithCaptures returns the report with the results of comparing the new captures with the lock.
func (r Report) WithCaptures(captures pinning.Captures) (Report, error) {
	r.Servers, r.Findings = slices.Clone(r.Servers), slices.Clone(r.Findings)
	for _, name := range sorted.Keys(captures) {
		index := slices.IndexFunc(r.Servers, func(row Checks) bool { return row.Address == addr.Server(name) })
		if index < 0 {
			index, r.Servers = len(r.Servers), append(r.Servers, Checks{
				Address: addr.Server(name), Digests: NotApplicable, RegistryEntry: NotApplicable, Provenance: NotApplicable,
				Advisories: NotApplicable, Store: NotApplicable,
			})
		}
		current, err := pins.ParseCatalog(captures[name].Tools)
		if err != nil {
			return Report{}, err
		}
		r.Servers[index].Tools = r.compareTools(name, captures[name].Capture, current)
	}
	slices.SortFunc(r.Servers, func(a, b Checks) int { return addr.Compare(a.Address, b.Address) })
	finding.Sort(r.Findings)
	return r, nil
}

// compareTools compares a new capture of a server with the lock, adds a finding if they differ, and returns the result.
func (r *Report) compareTools(name string, capture lock.Capture, current pins.Catalog) Result {
	address, locked := addr.Server(name), r.Desired.Captures[name]
	note := func(severity finding.Severity, rule finding.Rule, predicate, advice string, output []string) {
		r.Findings = append(r.Findings, finding.Finding{
			Rule: rule, Severity: severity, Address: address, Message: fmt.Sprintf("%s %s", address, predicate),
			Remedy: advice, Output: output,
		})
	}
	relock := fmt.Sprintf(`Run "mcpm lock --probe %s" and review the difference.`, address)
	if locked.Issuer != "" && capture.Issuer != "" && capture.Issuer != locked.Issuer {
		note(finding.Error, finding.IssuerChanged,
			fmt.Sprintf("now sends its users to sign in at %s, and the lock has %s", capture.Issuer, locked.Issuer),
			"No token or secret goes there until the lock has it. Ask the server's owner. "+relock, nil)
		return Failed
	}
	differences := compareCatalogs(r.Desired.Catalogs[name], current)
	// A missing tool does no harm, and a server may list fewer tools without its secrets.
	addedOrChanged := slices.DeleteFunc(slices.Clone(differences), func(d pins.Difference) bool {
		return d.Sign == pins.Removed
	})
	isLocal := r.Desired.CaptureSpecs[name].Server.Remote == nil
	switch {
	case capture.Digest == "" && locked.Capture == capture && isLocal && capture.State == lock.Unlisted:
		return NotApplicable // The server did not list its tools when it was locked either.
	case capture.Digest == "":
		isDown := !isLocal && locked.Digest != "" && capture.Reason != lock.WantsCredentials
		r.unreachable = r.unreachable || isDown
		note(finding.Warning, finding.ToolsUnchecked, "could not be asked for its tools: "+capture.Reason,
			"Run this where the server can be started or reached, and signed in to.", nil)
	case len(differences) == 0 && locked.Digest != "":
		return Passed
	case isLocal && locked.State == lock.Probed:
		note(finding.Warning, finding.ToolsUnchecked,
			"was captured with its real secrets and grants, and says something else without them", relock,
			summarizeDifferences(differences))
	case len(addedOrChanged) == 0 && locked.Digest != "":
		note(finding.Warning, finding.ToolsDrift, "no longer has some of the definitions in the lock", relock,
			summarizeDifferences(differences))
		return Warned
	default:
		note(finding.Error, finding.ToolsDrift, "lists definitions that are not in the lock", relock,
			summarizeDifferences(differences))
		return Failed
	}
	return Unchecked
}

// compareCatalogs returns the differences from the lock. It skips a definition that mentions a folder if the lock has
// only its name, which is all that an older mcpm stored.
func compareCatalogs(locked, current pins.Catalog) []pins.Difference {
	return slices.DeleteFunc(pins.Compare(locked, current), func(d pins.Difference) bool {
		return locked.Varies(d.Key) && current.MentionsPath(d.Key)
	})
}

// summarizeDifferences returns the first lines of the differences.
func summarizeDifferences(differences []pins.Difference) []string {
	const maxLines = 40
	var lines []string
	for _, difference := range differences {
		lines = append(lines, string(difference.Sign)+" "+difference.String())
		for _, line := range difference.Lines {
			lines = append(lines, "  "+string(line.Sign)+" "+strings.TrimPrefix(line.Field+": "+line.Text, ": "))
		}
	}
	if len(lines) > maxLines {
		lines = append(lines[:maxLines], fmt.Sprintf("and %d more lines", len(lines)-maxLines))
	}
	return lines
}
