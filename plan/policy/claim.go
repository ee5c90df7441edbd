package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/providers/registry"
	"mcpm/spec/credential"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
)

// claim judges whether an entry of the MCP registry and its package still belong together.
func (j *judge) claim() {
	pin, entry := j.Evidence.Pin, j.Evidence.Entry
	if pin.Claim == (lock.RegistryEntry{}) {
		return
	}
	const findOut = "Find out why before you trust it. Name the package itself as the source"
	repointed := slices.IndexFunc(j.Replaces, func(old lock.Pin) bool {
		chosen := j.declared.Via != "" && !strings.HasPrefix(old.Source, j.declared.Via+":")
		return old.Claim.Name == pin.Claim.Name && old.Source != pin.Source && !chosen
	})
	switch {
	case repointed >= 0:
		j.report(finding.Error, finding.ClaimDrift,
			fmt.Sprintf("now leads to %s, where its registry entry led to %s", pin.Source, j.Replaces[repointed].Source),
			findOut+orWaive(finding.ClaimDrift))
	case entry.Value.Moved != "":
		j.report(finding.Error, finding.ClaimDrift,
			fmt.Sprintf("is locked to %s %s, but that version of its registry entry now leads to %s", pin.Source,
				pin.Version, entry.Value.Moved), findOut+orWaive(finding.ClaimDrift))
	case entry.Value.Edited:
		j.report(finding.Error, finding.ClaimDrift,
			"is locked with other arguments, variables or text than its registry entry has now",
			fmt.Sprintf(`Run "mcpm lock --upgrade %s" and review %s`, j.address,
				lock.FilePath(j.address.Name(), registry.FileName))+orWaive(finding.ClaimDrift))
	}
	if own := j.Evidence.Tree.ServerName; !j.Evidence.Remote && own != pin.Claim.Name {
		says := "does not say which entry it belongs to"
		if own != "" {
			says = fmt.Sprintf("says that it belongs to %q", own)
		}
		j.report(refusedIf(own != ""), finding.ClaimMismatch,
			fmt.Sprintf("is listed as %s, but %s %s", pin.Claim.Name, pin.Source, says),
			"Anyone can list someone else's package. Name the package itself as the source"+orWaive(finding.ClaimMismatch))
	}
}

// metadata judges what publishers have written about the server.
func (j *judge) metadata() {
	for _, hazard := range j.Evidence.Offer.Hazards {
		j.report(finding.Warning, finding.DangerousArgument, "has a registry entry that asks for "+describe(hazard),
			"mcpm does not pass it on, so the server may not work. Choose another server"+orWaive(finding.DangerousArgument))
	}
	if why := cmp.Or(j.Evidence.Offer.Injection, j.Evidence.Listings.Value.Injection); why != "" {
		j.report(finding.Warning, finding.InjectedText, "is described in its registry by text that "+why,
			"Read the description yourself, not through an agent. Remove the server"+orWaive(finding.InjectedText))
	}
}

func describe(hazard registry.Hazard) string {
	return fmt.Sprintf("%q, which %s", credential.Hide("", hazard.Argument), hazard.Why)
}
