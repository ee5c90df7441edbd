package confine

import (
	"fmt"
	"slices"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/plan/change"
	"mcpm/plan/resource"
	"mcpm/plan/workspace"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// ReportStatus marks the servers whose required sandbox this machine cannot provide, and lists what the
// sandboxes have refused.
func (*Kind) ReportStatus(s *resource.Status) error {
	for _, found := range s.Findings {
		block := s.Applied.Confines[found.Address.Name()]
		if found.Rule != finding.ConfineUnavailable || found.Address.Kind() != addr.KindConfine {
			continue
		}
		for _, server := range block.Servers {
			// An error stops every server of the block. A warning stops only those that need mcpm's own sandbox, because
			// no container engine confines them and they may not run unconfined.
			applied := s.Applied.Servers[server]
			if found.Severity == finding.Error || !applied.ConfinedByEngine() && !RunsUnconfined(applied, block) {
				s.Mark(change.CannotStart, addr.Server(server))
			}
		}
	}
	for _, server := range sorted.Keys(s.Applied.Servers) {
		found, err := RefusalFindings(s.Workspace, s.Applied, server)
		if err != nil {
			return err
		}
		s.Findings = append(s.Findings, found...)
	}
	return nil
}

// RunsUnconfined reports whether a server starts without the sandbox of its block, because the machine has none and the
// block does not require one.
func RunsUnconfined(server state.Server, block state.Confine) bool {
	return block.Optional && confine.Level(block.Level) == confine.None && !server.ConfinedByEngine()
}

// RefusalFindings returns a finding that lists what an applied server's sandbox has refused, and the lines that would
// allow it. It returns nothing if there were no refusals.
func RefusalFindings(ws *workspace.Workspace, applied state.Record, server string) ([]finding.Finding, error) {
	name, block := applied.ConfineOf(server)
	if name == "" {
		return nil, nil
	}
	refusals, err := ws.Checkout.Refusals(server)
	if err != nil || len(refusals) == 0 {
		return nil, err
	}
	found := finding.Finding{
		Rule: finding.SandboxRefused, Severity: finding.Warning, Address: addr.Server(server),
		Message: fmt.Sprintf("%s was refused this by %s", addr.Server(server), addr.Confine(name)),
		Remedy:  `No grant allows that. If the proxy's address or password has changed, run "mcpm apply" again.`,
	}
	isBrokered := func(secret string) bool { return applied.Secrets[secret].IsBrokered() }
	if slices.ContainsFunc(applied.Servers[server].SecretNames(), isBrokered) {
		found.Remedy += " If a secret was withheld, correct its header, or remove its hosts to hand the value over."
	}
	for _, refusal := range refusals {
		found.Output = append(found.Output, refusal.Action)
	}
	slices.Sort(found.Output)
	site := grants.Site{Machine: ws.Machine, Home: ws.Home, Root: ws.Root(), Record: applied}
	found.Lines = site.Lines(block, refusals)
	if len(found.Lines) > 0 {
		found.Remedy = fmt.Sprintf("If it needs that, put this into %s and apply%s:", addr.Confine(name), sharedWith(block))
	}
	return []finding.Finding{found}, nil
}

// sharedWith returns a sentence to append to the advice to widen a block, if the block has several servers.
func sharedWith(block state.Confine) string {
	if len(block.Servers) < 2 {
		return ""
	}
	return fmt.Sprintf(". All %d servers of that block get it, unless you give this one a block of its own",
		len(block.Servers))
}
