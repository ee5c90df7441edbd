package doctor

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/Masterminds/semver/v3"

	"mcpm/guard/confine"
	"mcpm/plan/audit/status"
	"mcpm/plan/change"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/sorted"
)

// minNodeVersion is the version that the MCP SDK requires. It is assumed for a package that declares no requirement.
const minNodeVersion = ">=18"

// unnamedStack is the stack's name in a finding if no stack has been applied.
const unnamedStack = "here"

// checkStack adds the findings of "mcpm status", and reports a stack that differs from what is applied.
func (c checker) checkStack(ctx context.Context, vars map[string]string) {
	table, err := status.Check(ctx, c.Workspace, vars)
	if err != nil {
		c.AddFinding(finding.Error, finding.StackUnreadable, addr.Stack(cmp.Or(c.Applied.Stack, unnamedStack)),
			"cannot be planned", `"mcpm status" shows the full error.`,
			strings.Split(strings.TrimSpace(err.Error()), "\n")...)
		return
	}
	for _, found := range table.Findings {
		// A plan only warns about these problems, but they do keep a server from starting.
		if found.Rule == finding.SecretMissing || found.Rule == finding.ProgramMissing {
			found.Severity = finding.Error
		}
		if !c.alreadyFound(found) {
			c.Findings = append(c.Findings, found)
		}
	}
	c.NeedsApply = table.Pending
	if !c.NeedsApply {
		return
	}
	var lines []string
	for _, server := range table.Rows {
		conditions := map[string]change.Condition{"mcpm": server.Condition}
		maps.Copy(conditions, server.Clients)
		for _, where := range sorted.Keys(conditions) {
			if conditions[where].NeedsAttention() {
				lines = append(lines, fmt.Sprintf("%s in %s: %s", server.Name, where, conditions[where]))
			}
		}
	}
	c.AddFinding(finding.Warning, finding.NotApplied, addr.Stack(table.Stack),
		"differs from what is applied on this machine", `"mcpm apply" or "mcpm doctor --fix" corrects that.`, lines...)
}

// checkServer checks the variables and the runtime that an applied server needs, which may have changed since the
// apply.
func (c checker) checkServer(ctx context.Context, name string, server state.Server) {
	if server.Disabled {
		return
	}
	for _, secret := range server.SecretNames() {
		if variable := c.Applied.Secrets[secret].Env; variable != "" && c.Machine.Getenv(variable) == "" {
			c.AddFinding(finding.Warning, finding.SecretMissing, addr.Server(name),
				fmt.Sprintf("reads %s from %s, which is not set here", addr.Secret(secret), variable),
				"Set it in the client's environment.")
		}
	}
	if pkg := server.Package; server.NeedsTree() && pkg.Runtime == "node" {
		var manifest struct{ Engines struct{ Node string } }
		data, _ := os.ReadFile(filepath.Join(c.Home.Store().Path(pkg.Tree), "node_modules",
			strings.TrimPrefix(pkg.Pin.Source, "npm:"), "package.json"))
		_ = json.Unmarshal(data, &manifest) // A missing manifest declares no requirement.
		c.checkNodeVersion(ctx, addr.Server(name), server.Program, manifest.Engines.Node)
	}
}

// checkNodeVersion reports if the program at the path node is too old. requirement is a version range, or "".
func (c checker) checkNodeVersion(ctx context.Context, address addr.Address, node, requirement string) {
	if _, cached := c.versions[node]; !cached && node != "" {
		c.versions[node] = strings.TrimSpace(outputOf(ctx, node, "--version"))
	}
	version, versionErr := semver.NewVersion(c.versions[node])
	constraint, constraintErr := semver.NewConstraint(cmp.Or(requirement, minNodeVersion))
	if versionErr == nil && constraintErr == nil && !constraint.Check(version) {
		c.AddFinding(finding.Error, finding.RuntimeTooOld, address,
			fmt.Sprintf("needs Node %s, and %s is %s", constraint, node, version),
			`Install a matching version of Node, put it first on your PATH, and for a stack's server run "mcpm apply".`)
	}
}

func (c checker) checkSandbox() {
	support, address := confine.Probe(), addr.Stack(cmp.Or(c.Applied.Stack, unnamedStack))
	switch support.Level {
	case confine.Landlock:
		c.AddFinding(finding.Warning, finding.WeakSandbox, address,
			"would get a weaker sandbox on this machine: "+support.Why, support.Remedy)
	case confine.None:
		c.AddFinding(finding.Warning, finding.WeakSandbox, address, "would get no sandbox on this machine: "+support.Why,
			cmp.Or(support.Remedy, "mcpm has no sandbox for this system."))
	default:
	}
}
