// Package doctor explains why a server will not start.
//
// It checks every client's entries, whoever wrote them, and the stack if there is one. It runs the user's login
// shell to learn the PATH, and runtimes to learn their versions. It starts no server.
package doctor

import (
	"context"
	"fmt"
	"slices"

	"mcpm/plan/change"
	"mcpm/plan/inventory"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/addr"
	"mcpm/spec/finding"
	"mcpm/spec/stack"
)

// Diagnosis lists the problems found on a machine.
type Diagnosis struct {
	FormatVersion int `json:"format_version"`
	// EntryCount and FileCount are the numbers of entries and files that were checked.
	EntryCount int               `json:"entries"`
	FileCount  int               `json:"files"`
	Handshakes []Handshake       `json:"handshakes,omitempty"`
	Findings   []finding.Finding `json:"findings"`

	// ActiveEntries holds the entries that a client would start in this checkout.
	ActiveEntries []inventory.Entry `json:"-"`
	Applied       state.Record      `json:"-"`
	// NeedsApply is true if an apply would change something.
	NeedsApply bool `json:"-"`
	// repairs lists the edits that "mcpm doctor --fix" would make to entries.
	repairs []repair
	// filesWithBOM lists the files that a client rejects because of a byte order mark.
	filesWithBOM []inventory.File
}

// Handshake is the result of starting a server.
type Handshake struct {
	Address addr.Address `json:"address"`
	// Tools is the number of tools, or nil if the server did not list them.
	Tools        *int  `json:"tools"`
	Milliseconds int64 `json:"milliseconds"`
}

// AddFinding adds a finding whose message is the address followed by predicate, such as "cannot be planned".
func (d *Diagnosis) AddFinding(
	severity finding.Severity, rule finding.Rule, address addr.Address, predicate, remedy string, output ...string,
) {
	d.Findings = append(d.Findings, finding.Finding{
		Rule: rule, Severity: severity, Address: address, Message: fmt.Sprintf("%s %s", address, predicate),
		Remedy: remedy, Output: output,
	})
}

// checker holds the state of one call to [Examine].
type checker struct {
	*Diagnosis
	*workspace.Workspace
	paths searchPaths
	// versions caches the output of "--version" for each runtime.
	versions map[string]string
}

// Examine checks the machine. The workspace need not have a stack.
func Examine(ctx context.Context, ws *workspace.Workspace, vars map[string]string) (Diagnosis, error) {
	applied, err := ws.Checkout.Record()
	if err != nil {
		return Diagnosis{}, err
	}
	found := inventory.Scan(inventory.Options{Machine: ws.Machine, Root: ws.Root(), IncludeHome: true})
	d := Diagnosis{
		FormatVersion: change.FormatVersion, Applied: applied,
		Findings: inventory.Checker{Root: ws.Root()}.CheckFiles(found.Files),
	}
	d.ActiveEntries = slices.DeleteFunc(found.Entries, func(e inventory.Entry) bool {
		return e.Disabled || e.Project != "" && !disk.SameFile(e.Project, ws.Root())
	})
	files := slices.DeleteFunc(found.Files, func(f inventory.File) bool { return !f.Exists })
	d.EntryCount, d.FileCount = len(d.ActiveEntries), len(files)

	c := checker{
		Diagnosis: &d, Workspace: ws, paths: findPaths(ctx, ws.Machine), versions: map[string]string{},
	}
	for _, entry := range d.ActiveEntries {
		c.checkCommand(ctx, entry)
		c.checkCredentials(entry)
	}
	c.checkRejectedFiles(files)
	c.checkSharedNames()
	c.checkFolderTrust()
	c.checkSandbox()
	if ws.HasStack() {
		c.checkStack(ctx, vars)
	}
	for name, server := range applied.Servers {
		c.checkServer(ctx, name, server)
	}
	d.Findings = change.NewReport(nil, d.Findings).Findings
	return d, ctx.Err()
}

// scopeOf returns the entry's scope. A per-project entry in a user's file has the scope "local".
func scopeOf(entry inventory.Entry) stack.Scope {
	if entry.Project != "" {
		return "local"
	}
	return entry.File.Scope
}
