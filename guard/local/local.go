// Package local stores what the guards on this machine share with the commands that manage them: pins, approvals
// and events. It also lists the guard's rules, and starts the export of events to a fleet's collector.
package local

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"mcpm/guard/approval"
	"mcpm/guard/behaviour/gate"
	"mcpm/guard/inspect"
	"mcpm/guard/pins"
	"mcpm/guard/relay"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/guarding"
)

// Rules lists every rule of the guard.
func Rules() []guarding.Rule { return slices.Concat(inspect.Rules(), gate.Rules(), relay.Rules()) }

// PinFile returns the file of locally pinned definitions at path, which comes from package state.
func PinFile(path string) state.Shared[pins.Memory] {
	return state.Shared[pins.Memory]{Path: path, Format: disk.Format[pins.Memory]{
		Name: "file of pins", Version: pins.MemoryVersion,
		Remedy: "Delete it; what it pinned is then pinned again at its next use",
	}}
}

// ApprovalFile returns the file that holds this machine's pauses and pending approvals.
func ApprovalFile(home state.Home) state.Shared[approval.State] {
	return state.Shared[approval.State]{Path: home.GuardPath("desk.json"), Format: disk.Format[approval.State]{
		Name: "file of approvals", Version: approval.FormatVersion, Remedy: "Delete it",
	}}
}

// Reviewed returns the definitions that were applied for a server, or nil if its tools were not captured.
func Reviewed(home state.Home, server state.Server) (*pins.Catalog, error) {
	file, err := home.Tools(server.Tools)
	if err != nil || file == nil {
		return nil, err
	}
	catalog, err := pins.ParseCatalog(file)
	return &catalog, err
}

// Basis identifies the reviewed state that a server's local pins extend. When a reviewed change alters the server,
// or the files that its sandbox exposes, the basis changes and the local pins are discarded.
func Basis(record state.Record, name string) string {
	server := record.Servers[name]
	basis := server.Tools.Inputs + server.Tools.Digest
	if basis == "" && server.Package != nil {
		basis = server.Package.Pin.Digest
	}
	if block, sandbox := record.ConfineOf(name); block != "" {
		basis += fmt.Sprintf(" %.8x", sha256.Sum256(fmt.Append(nil, sandbox.Tier, sandbox.Read, sandbox.Write)))
	}
	return basis
}
