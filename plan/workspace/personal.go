package workspace

import (
	"fmt"
	"path/filepath"

	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

// PersonalName is the name that a new personal stack gets.
const PersonalName = "personal"

// personalRoot returns the folder of the user's personal stack, which need not exist.
func (h Host) personalRoot() (string, error) {
	configHome := h.Machine.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(configHome) {
		configHome = filepath.Join(h.Machine.Home, ".config")
	}
	return disk.Resolve(filepath.Join(configHome, "mcpm"))
}

// AtPersonal returns the workspace of the personal stack, whether or not that stack exists.
func (h Host) AtPersonal() (*Workspace, error) {
	root, err := h.personalRoot()
	if err != nil {
		return nil, err
	}
	return h.At(root), nil
}

// FindPersonal is like [Host.Find], for the personal stack.
func (h Host) FindPersonal() (*Workspace, error) {
	ws, err := h.AtPersonal()
	if err == nil && !ws.HasStack() && !disk.Exists(ws.Checkout.RecordPath()) && !disk.Exists(ws.Checkout.UndoPath()) {
		return nil, remedy.With(fmt.Errorf("you have no personal stack in %s", ws.Root()),
			`"mcpm -g import" makes one from your clients' servers, and "mcpm -g add" from a new server`)
	}
	return ws, err
}
