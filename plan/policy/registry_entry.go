package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/permit"
	"mcpm/providers/registry"
	"mcpm/spec/credential"
	"mcpm/spec/finding"
	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// checkRegistryEntry checks that the server's entry in the MCP registry and its package still refer to each other.
func (c *checker) checkRegistryEntry() {
	pin, entry := c.Evidence.Pin, c.Evidence.Entry
	if pin.RegistryEntry == (lock.RegistryEntry{}) {
		return
	}
	const findOut = "Find out why before you trust it. Name the package itself as the source"
	repointed := slices.IndexFunc(c.Replaces, func(old lock.Pin) bool {
		viaChanged := c.declared.Via != "" && !strings.HasPrefix(old.Source, c.declared.Via+":")
		return old.RegistryEntry.Name == pin.RegistryEntry.Name && !old.SamePackage(pin) && !viaChanged
	})
	switch {
	case repointed >= 0:
		c.report(finding.Error, finding.ClaimDrift,
			fmt.Sprintf("now leads to %s, where its registry entry led to %s", pin.Source, c.Replaces[repointed].Source),
			findOut+permit.OrWaive(finding.ClaimDrift))
	case entry.Value.NewTarget != "":
		c.report(finding.Error, finding.ClaimDrift,
			fmt.Sprintf("is locked to %s %s, but that version of its registry entry now leads to %s", pin.Source,
				pin.Version, entry.Value.NewTarget), findOut+permit.OrWaive(finding.ClaimDrift))
	case entry.Value.Edited:
		c.report(finding.Error, finding.ClaimDrift,
			"is locked with other arguments, variables or text than its registry entry has now",
			fmt.Sprintf(`Run "mcpm lock --upgrade %s" and review %s`, c.address,
				lock.FilePath(c.address.Name(), registry.FileName))+permit.OrWaive(finding.ClaimDrift))
	}
	if !c.Evidence.Remote {
		c.checkPackageBelongsToEntry()
	}
}

// checkPackageBelongsToEntry checks that the package names the entry that lists it. A bundle has no field for that, so
// its address must show that it has the same publisher.
func (c *checker) checkPackageBelongsToEntry() {
	pin, claimedName := c.Evidence.Pin, c.Evidence.Tree.ServerName
	address, isBundle := strings.CutPrefix(pin.Source, stack.BundleKind+":")
	var problem string
	switch {
	case claimedName == pin.RegistryEntry.Name, isBundle && registry.IsPublishersRelease(pin.RegistryEntry.Name, address):
		return
	case isBundle:
		problem = "is not at an address that is known to be that publisher's"
	case claimedName == "":
		problem = "does not say which entry it belongs to"
	default:
		problem = fmt.Sprintf("says that it belongs to %q", claimedName)
	}
	c.report(errorIf(claimedName != ""), finding.ClaimMismatch,
		fmt.Sprintf("is listed as %s, but %s %s", pin.RegistryEntry.Name, pin.Source, problem),
		"Anyone can list someone else's package. Name the package itself as the source"+
			permit.OrWaive(finding.ClaimMismatch))
}

// checkRegistryText checks the arguments and descriptions that publishers have written for the server.
func (c *checker) checkRegistryText() {
	for _, hazard := range c.Evidence.Offer.Hazards {
		c.report(finding.Warning, finding.DangerousArgument, "has a registry entry that asks for "+describeHazard(hazard),
			"mcpm does not pass it on, so the server may not work. Choose another server"+
				permit.OrWaive(finding.DangerousArgument))
	}
	if why := cmp.Or(c.Evidence.Offer.Injection, c.Evidence.PackageStatus.Value.Injection); why != "" {
		c.report(finding.Warning, finding.InjectedText, "is described in its registry by text that "+why,
			"Read the description yourself, not through an agent. Remove the server"+permit.OrWaive(finding.InjectedText))
	}
}

func describeHazard(hazard registry.Hazard) string {
	return fmt.Sprintf("%q, which %s", credential.Hide("", hazard.Argument), hazard.Why)
}
