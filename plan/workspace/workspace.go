// Package workspace finds the checkout that a command works on, and describes the machine that the command runs on.
//
// The packages that load, plan and apply a stack take a [Workspace] as an argument.
package workspace

import (
	"path/filepath"

	"mcpm/guard/confine"
	"mcpm/plan/pinning"
	"mcpm/plan/supply"
	"mcpm/providers/clients"
	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/stack"
)

// Host is the machine that mcpm runs on.
type Host struct {
	Machine clients.Machine
	Home    state.Home
	// Executable is mcpm's absolute path as the user knows it, with symlinks unresolved.
	Executable string
	// Offline forbids the use of the network.
	Offline bool
	// Track reports the progress of slow work to the user.
	Track pinning.Tracker
}

// Workspace is one checkout on one machine.
type Workspace struct {
	Host
	// Personal is true for the user's own stack, whose servers follow the user into every project.
	Personal bool
	Checkout state.Checkout
	Repo     repo.Repo
	Sources  *supply.Sources
	// SandboxSupport says which sandbox this machine has. Its first call starts a process.
	SandboxSupport func() confine.Support
}

// Root returns the folder that holds the stack.
func (w *Workspace) Root() string { return w.Checkout.Root }

// HasStack reports whether the workspace has a stack file.
func (w *Workspace) HasStack() bool { return disk.Exists(filepath.Join(w.Root(), stack.FileName)) }

// Vault returns the checkout's stored secrets.
func (w *Workspace) Vault(stackName string) secrets.Vault {
	return w.Checkout.Vault(stackName, w.Machine.Getenv(secrets.StoreVariable))
}

// Expand fills in path.home and path.root.
func (w *Workspace) Expand(text stack.Text) string {
	return text.Bind(stack.RefHome, w.Machine.Home).Bind(stack.RefRoot, w.Root()).String()
}

// ResolveFile resolves the symlinks in a path. If inRepo is true, it fails unless the result is inside the
// repository.
func (w *Workspace) ResolveFile(path string, inRepo bool) (string, error) {
	if inRepo {
		return w.Repo.Resolve(path)
	}
	return disk.Resolve(path)
}
