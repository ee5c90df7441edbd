package confine

import (
	"cmp"
	"fmt"
	"strings"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/plan/resource"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// noteGaps warns about each protection that this machine cannot provide for the named sandbox.
func noteGaps(b *resource.Binding, name string) {
	block, address, site := b.Record.Confines[name], addr.Confine(name), siteOf(b)
	inMcpmSandbox, usesContainerEngine := howConfined(b.Record, block)
	support := b.Workspace.SandboxSupport()
	if support.Level == confine.None && len(inMcpmSandbox) > 0 {
		noteNoSandbox(b, address, inMcpmSandbox, block.Optional)
	}
	if support.Level == confine.None && !usesContainerEngine {
		return // The grants have no effect here.
	}
	sandbox, missing, err := site.Sandbox(block)
	if err != nil {
		return // resolveGrants has reported the bad path.
	}
	for _, path := range missing {
		b.AddFinding(finding.Warning, finding.GrantMissing, address,
			fmt.Sprintf("%s grants %s, which does not exist", address, path),
			"Create it, or grant the folder above it. The servers cannot create it themselves.")
	}
	for _, file := range site.UnconfinedCode() {
		if grants.Covers(sandbox.Write, file) {
			effect := "it can write beside " + file + ", which mcpm runs unconfined, and so change what that loads"
			noteEachGap(b, address, []confine.Gap{{Name: "unconfined-code", Effect: effect}},
				"Move that file out of the grant, or narrow the grant.")
		}
	}
	if usesContainerEngine {
		noteEachGap(b, address, confine.EngineGaps(sandbox),
			"Grant less, or use Linux with user namespaces, where an image needs no engine.")
	}
	switch {
	case support.Level == confine.None || len(inMcpmSandbox) == 0:
	case support.CanEnforce(sandbox):
		noteEachGap(b, address, support.Gaps(sandbox), cmp.Or(support.Remedy, "This is a limit of the system's sandbox."))
	default:
		b.AddFinding(finding.Warning, finding.ConfineUnavailable, address,
			cannotStartMessage(address, inMcpmSandbox, confine.CannotEnforce), confine.CannotEnforceRemedy+".")
	}
}

// howConfined returns the addresses of the block's servers that need mcpm's own sandbox, and reports whether Docker or
// Podman confines any other.
func howConfined(record state.Record, block state.Confine) (inMcpmSandbox []string, usesContainerEngine bool) {
	for _, name := range block.Servers {
		server, recorded := record.Servers[name]
		usesContainerEngine = usesContainerEngine || server.ConfinedByEngine()
		if recorded && !server.Disabled && server.Remote == nil && !server.ConfinedByEngine() {
			inMcpmSandbox = append(inMcpmSandbox, addr.Server(name).String())
		}
	}
	return inMcpmSandbox, usesContainerEngine
}

func cannotStartMessage(address addr.Address, servers []string, why string) string {
	return fmt.Sprintf("%s is not available on this machine, so its servers do not start (%s): %s", address,
		strings.Join(servers, ", "), why)
}

// noteNoSandbox says what becomes of a block's servers on a machine without a sandbox, and what the user can do.
func noteNoSandbox(b *resource.Binding, address addr.Address, servers []string, optional bool) {
	support := b.Workspace.SandboxSupport()
	if optional {
		b.AddFinding(finding.Warning, finding.ConfineUnavailable, address,
			fmt.Sprintf("%s does nothing here, and its servers run unconfined (%s): %s", address,
				strings.Join(servers, ", "), support.Why),
			cmp.Or(support.Remedy, "The block allows that with required = false."))
		return
	}
	edit := "required = false in " + address.String()
	if b.Stack.RequiresConfine() {
		edit += fmt.Sprintf(", and a waiver of %s for these servers,", finding.ConfineRequired)
	}
	b.AddFinding(finding.Warning, finding.ConfineUnavailable, address, cannotStartMessage(address, servers, support.Why),
		strings.TrimSpace(fmt.Sprintf("%s With %s they start unconfined, only where there is no sandbox; "+
			"your team's review shows that as wider. To do without a server, run \"mcpm disable NAME\".",
			support.Remedy, edit)))
}

func noteEachGap(b *resource.Binding, address addr.Address, gaps []confine.Gap, advice string) {
	for _, gap := range gaps {
		b.AddFinding(finding.Warning, finding.ConfineGap, address,
			fmt.Sprintf("%s has the gap %s here: %s", address, gap.Name, gap.Effect), advice)
	}
}
