// Package local stores what the guards on this machine share with the commands that manage them: pins, approvals,
// saved answers and events. It also lists the guard's rules, and starts the export of events to a fleet's collector.
package local

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"mcpm/guard/approval"
	"mcpm/guard/behaviour/gate"
	"mcpm/guard/inspect"
	"mcpm/guard/pins"
	"mcpm/guard/relay/rule"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/guarding"
)

// Rules lists every rule of the guard.
func Rules() []guarding.Rule { return slices.Concat(inspect.Rules(), gate.Rules(), rule.All()) }

// PinFile returns the file at path, which holds the definitions that are pinned on this machine for one server.
func PinFile(path string) state.Shared[pins.Memory] {
	return state.Shared[pins.Memory]{Path: path, Format: disk.Format[pins.Memory]{
		Name: "file of pins", Version: pins.MemoryVersion,
		Remedy: "Delete it; the definitions are then pinned again when the server is next used",
	}}
}

// ApprovalFile returns the file that holds this machine's pending approvals, and the pauses from "mcpm guard pause".
func ApprovalFile(home state.Home) state.Shared[approval.State] {
	return state.Shared[approval.State]{Path: home.GuardPath("desk.json"), Format: disk.Format[approval.State]{
		Name: "file of approvals", Version: approval.FormatVersion, Remedy: "Delete it",
	}}
}

// Reviewed returns a server's definitions as they were captured for the lock and applied, or nil if none were captured.
func Reviewed(home state.Home, server state.Server) (*pins.Catalog, error) {
	file, err := home.Tools(server.Tools)
	if err != nil || file == nil {
		return nil, err
	}
	catalog, err := pins.ParseCatalog(file)
	return &catalog, err
}

// Basis returns a fingerprint of a server's reviewed definitions, or else its package, and of the files that its
// sandbox exposes. Pins made on this machine are valid for one basis, so they are discarded when a reviewed change
// alters the server.
func Basis(record state.Record, name string) string {
	server := record.Servers[name]
	basis := server.Tools.Inputs + server.Tools.Digest
	if basis == "" && server.Package != nil {
		basis = server.Package.Pin.Digest
	}
	if blockName, sandbox := record.ConfineOf(name); blockName != "" {
		basis += fmt.Sprintf(" %.8x", sha256.Sum256(fmt.Append(nil, sandbox.Tier, sandbox.Read, sandbox.Write)))
	}
	return basis
}
