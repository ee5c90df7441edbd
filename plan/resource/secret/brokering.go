package secret

import (
	"fmt"
	"slices"
	"strings"

	"mcpm/guard/grants"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/host"
	"mcpm/spec/remedy"
	"mcpm/spec/sorted"
)

// brokeringFindings reports the servers of the next record for which a secret cannot be brokered. A server gets only a
// placeholder for a brokered secret, and its sandbox puts the value into requests to the secret's hosts. unsafeCommands
// maps a secret's name to the reason why its command is unsafe, or to nil.
func brokeringFindings(c *resource.Comparison, unsafeCommands map[string]error) (findings []finding.Finding) {
	next := c.Result.Record
	for _, name := range sorted.Keys(next.Servers) {
		if next.Servers[name].Disabled {
			continue
		}
		// The sandboxes are not in the next record yet. A server is always selected together with its sandbox.
		next.Confines = c.Observed.Applied.Confines
		if c.Selected.Has(addr.Server(name)) {
			next.Confines = c.Desired.Record.Confines
		}
		problems := grants.CheckBrokering(next, name)
		for _, secret := range next.Servers[name].SecretNames() {
			if err := unsafeCommands[secret]; err != nil && c.Selected.Has(addr.Server(name)) {
				problems = append(problems,
					fmt.Errorf("%s cannot be brokered for %s, because %w", addr.Secret(secret), addr.Server(name), err))
			}
		}
		for _, err := range problems {
			message, advice := remedy.Split(err)
			findings = append(findings, finding.Finding{
				Rule: finding.BrokerUnavailable, Severity: finding.Error, Address: addr.Server(name), Message: message,
				Remedy: advice,
			})
		}
		if len(problems) == 0 {
			findings = append(findings, unreachableFindings(next, name)...)
		}
	}
	return findings
}

// findUnsafeCommands maps each brokered secret to an error if its command loads code that a server could change, and
// otherwise to nil.
func findUnsafeCommands(ws *workspace.Workspace, record state.Record) map[string]error {
	site := grants.Site{Machine: ws.Machine, Home: ws.Home, Root: ws.Root(), Record: record}
	unsafe := map[string]error{}
	for name, secret := range record.Secrets {
		if secret.IsBrokered() {
			unsafe[name] = site.CheckSecretCommand(secret)
		}
	}
	return unsafe
}

// unreachableFindings reports each brokered secret whose hosts are all blocked by the server's sandbox.
func unreachableFindings(record state.Record, server string) (findings []finding.Finding) {
	blockName, block := record.ConfineOf(server)
	// Either the sandbox's pattern or the secret's may be the wildcard that covers the other.
	isAllowed := func(to host.Pattern) bool {
		return slices.ContainsFunc(block.Network, func(allowed host.Pattern) bool {
			return allowed.Matches(to.Name, to.Port) && allowed.Local() == to.Local() ||
				to.Matches(allowed.Name, to.Port) && slices.Contains(allowed.Ports(), to.Port)
		})
	}
	for _, name := range record.Servers[server].SecretNames() {
		secret := record.Secrets[name]
		if blockName != "" && secret.IsBrokered() && !slices.ContainsFunc(secret.Destinations(), isAllowed) {
			findings = append(findings, finding.Finding{
				Rule: finding.BrokerUnreachable, Severity: finding.Warning, Address: addr.Server(server),
				Message: fmt.Sprintf("%s cannot use %s, because its sandbox allows none of that secret's hosts",
					addr.Server(server), addr.Secret(name)),
				Remedy: fmt.Sprintf("Add %s to network in %s.", secret.HostList(), addr.Confine(blockName)),
			})
		}
	}
	return findings
}

// Wider lists the places that a secret's value can newly go to. A secret without hosts can go anywhere, so giving it
// hosts is never wider.
func (*Kind) Wider(before, after state.Record, name string) (widenings []string) {
	old, next := before.Secrets[name], resource.Lookup(after.Secrets, name)
	switch {
	case !old.IsBrokered() || next == nil:
		return nil
	case !next.IsBrokered():
		holders := "its servers"
		if users := sorted.Union(after.UsersOf(name)); len(users) > 0 {
			holders = "server." + strings.Join(users, ", server.")
		}
		return []string{"is no longer brokered, and is handed to " + holders}
	}
	for i, to := range next.Destinations() {
		if !old.Reaches(to) {
			widenings = append(widenings, sentTo(next.Hosts[i]))
		}
	}
	for _, header := range next.Headers() {
		if !slices.Contains(old.Headers(), header) {
			widenings = append(widenings, "is sent in the header "+next.Header)
		}
	}
	return widenings
}

func sentTo(to host.Pattern) string { return "is sent to " + to.String() }
