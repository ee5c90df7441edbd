package confine

import (
	"cmp"
	"fmt"

	"mcpm/guard/confine"
	"mcpm/guard/grants"
	"mcpm/plan/resource"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
)

// noteGaps warns about each protection that this machine cannot provide for the named sandbox.
func noteGaps(b *resource.Binding, name string) {
	block, address, site := b.Record.Confines[name], addr.Confine(name), siteOf(b)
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
	var usesEngine, usesOwnSandbox bool
	for _, name := range block.Servers {
		server, recorded := b.Record.Servers[name]
		usesEngine = usesEngine || server.RunsUnderEngine()
		usesOwnSandbox = usesOwnSandbox || recorded && !server.Disabled && server.Remote == nil && !server.RunsUnderEngine()
	}
	if usesEngine {
		noteEachGap(b, address, confine.EngineGaps(sandbox),
			"Grant less, or use Linux with user namespaces, where an image needs no engine.")
	}
	if usesOwnSandbox {
		noteSupport(b, address, sandbox, block.Optional)
	}
}

// noteSupport warns if mcpm's own sandbox is missing on this machine, or is weaker than the block requires.
func noteSupport(b *resource.Binding, address addr.Address, sandbox confine.Sandbox, optional bool) {
	const (
		cannotStart = "%s is not available on this machine, so its servers do not start: %s"
		unconfined  = "%s does nothing here, and its servers run unconfined: %s"
	)
	unavailable := func(format, why, advice string) {
		b.AddFinding(finding.Warning, finding.ConfineUnavailable, address, fmt.Sprintf(format, address, why), advice)
	}
	support := b.Workspace.SandboxSupport()
	advice := cmp.Or(support.Remedy, "This is a limit of the system's sandbox.")
	switch {
	case !support.CanEnforce(sandbox):
		unavailable(cannotStart, confine.CannotEnforce, confine.CannotEnforceRemedy+".")
	case support.Level != confine.None:
		noteEachGap(b, address, support.Gaps(sandbox), advice)
	case optional:
		unavailable(unconfined, support.Why, advice)
	default:
		unavailable(cannotStart, support.Why, advice+" With required = false they start unconfined.")
	}
}

func noteEachGap(b *resource.Binding, address addr.Address, gaps []confine.Gap, advice string) {
	for _, gap := range gaps {
		b.AddFinding(finding.Warning, finding.ConfineGap, address,
			fmt.Sprintf("%s has the gap %s here: %s", address, gap.Name, gap.Effect), advice)
	}
}
