// Package guards is what the guards of a machine share with the commands that
// look after them: the rules, and the files in which they remember.
package local

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"mcpm/guard/behaviour/gate"
	"mcpm/guard/inspect"
	"mcpm/guard/operator"
	"mcpm/guard/pins"
	"mcpm/guard/relay"
	"mcpm/providers/disk"
	"mcpm/providers/state"
	"mcpm/spec/guarding"
)

// Rules lists every rule of the guard.
func Rules() []guarding.Rule { return slices.Concat(inspect.Rules(), gate.Rules(), relay.Rules()) }

// Memory returns the pins at a path that package state gives.
func Memory(path string) state.Shared[pins.Memory] {
	return state.Shared[pins.Memory]{Path: path, Format: disk.Format[pins.Memory]{
		Name: "file of pins", Version: pins.MemoryVersion,
		Remedy: "Delete it; what it pinned is then pinned again at its next use",
	}}
}

// Desk returns the machine's pauses and open questions.
func Desk(home state.Home) state.Shared[operator.Approvals] {
	return state.Shared[operator.Approvals]{Path: home.GuardPath("desk.json"), Format: disk.Format[operator.Approvals]{
		Name: "file of approvals", Version: operator.DeskVersion, Remedy: "Delete it",
	}}
}

// Reviewed returns the definitions that were applied for a server; nil if it was not captured.
func Reviewed(home state.Home, server state.Server) (*pins.Catalog, error) {
	file, err := home.Tools(server.Tools)
	if err != nil || file == nil {
		return nil, err
	}
	catalog, err := pins.ParseCatalog(file)
	return &catalog, err
}

// Basis identifies what a server's pins on this machine add to. A reviewed change
// to the server, or to what its sandbox shows it of the machine, starts them afresh.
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
