package state

import (
	"fmt"
	"path/filepath"
	"strings"

	"mcpm/providers/disk"
	"mcpm/providers/repo"
	"mcpm/providers/secrets"
	"mcpm/spec/remedy"
)

// owner identifies the checkout that a data folder in mcpm's home belongs to. The data is secrets, sign-ins, pins
// and files that servers saved. It follows a checkout that is moved, but must not pass to a copy of the checkout or
// to another checkout at the same path.
type owner struct {
	disk.Versioned
	// Root is the checkout's last known location, and Top is the root of the repository that contained it.
	Root string `json:"root"`
	Top  string `json:"top"`
	// Folder and TopFolder are the IDs of Root and Top. Parent is the ID of the folder above Top.
	Folder    disk.FolderID `json:"folder"`
	TopFolder disk.FolderID `json:"top_folder"`
	Parent    disk.FolderID `json:"parent"`
	InGit     bool          `json:"in_git,omitempty"`
	// Identity is the git checkout's identity. A copy of the checkout has the same one.
	Identity string `json:"identity,omitempty"`
	// Origin is the same for all clones of the repository. It is set only when the owner is saved, not by ownerAt.
	Origin string `json:"origin,omitempty"`
}

const ownerName = "owner.json"

var ownerFormat = disk.Format[owner]{
	Name: "note of an owner", Version: 1, Remedy: `Delete it and run "mcpm apply" in its checkout`,
}

// ownerAt describes the checkout that is at root now.
func ownerAt(root string) owner {
	enclosing := repo.Enclosing(root)
	return owner{
		Versioned: ownerFormat.Current(),
		Root:      root, Top: enclosing.Top, InGit: enclosing.Git, Identity: enclosing.Identity(),
		Folder: disk.FolderIDOf(root), TopFolder: disk.FolderIDOf(enclosing.Top),
		Parent: disk.FolderIDOf(filepath.Dir(enclosing.Top)),
	}
}

// sameCheckout reports whether current, the checkout as it is now, is the one that the stored o describes.
func (o owner) sameCheckout(current owner) bool {
	switch {
	case o.Identity != "" && o.Identity != current.Identity:
		return false
	case o.Folder.Is(current.Root):
		return true
	case o.pathInRepo() != current.pathInRepo() || o.InGit != current.InGit:
		return false
	case o.TopFolder.Is(current.Top):
		return true // Only the stack's folder has a new ID. Git recreates a subfolder when it switches branches.
	case o.Root == current.Root:
		// The path is the same but the IDs differ. That is the same checkout only if the whole disk was restored, or
		// the folder was mounted into a new container.
		parent := filepath.Dir(current.Top)
		return o.TopFolder == disk.FolderID{} || !o.Parent.Is(parent) || !disk.SameFileSystem(parent, current.Top)
	}
	// A move within a disk keeps the IDs. A move to another disk looks like a copy whose original is gone.
	keptIDs := o.TopFolder != disk.FolderID{} && disk.SameFileSystem(o.Top, current.Top)
	return o.Identity != "" && !keptIDs && repo.Enclosing(o.Root).Identity() != o.Identity
}

// pathInRepo returns the path from the root of the repository to the stack.
func (o owner) pathInRepo() string {
	relative, _ := disk.Within(o.Top, o.Root)
	return relative
}

// dataID returns the name of the checkout's data folder. That folder is never renamed, because the keychain's accounts
// are named after it. It is the folder whose owner file describes this checkout or, for a new checkout, the folder
// named after its path.
func (c Checkout) dataID() string {
	current, defaultID := ownerAt(c.Root), c.pathID()
	defaultOwner, err := ownerFormat.Load(c.Home.checkoutFile(defaultID, ownerName))
	if err == nil && defaultOwner.Version() > 0 && defaultOwner.sameCheckout(current) {
		return defaultID
	}
	for _, path := range c.Home.findInCheckouts(ownerName) {
		if other, err := ownerFormat.Load(path); err == nil && other.sameCheckout(current) {
			return filepath.Base(filepath.Dir(path))
		}
	}
	if id := c.Home.findOwnerlessData(current); id != "" && !disk.Exists(c.Home.checkoutFile(defaultID, secretsName)) {
		return id
	}
	if defaultOwner.Version() == 0 {
		return defaultID
	}
	// The default folder belongs to another checkout that was at this path, so this checkout gets a new one.
	return hashID(fmt.Sprint(current.Root, current.Folder, current.Identity))
}

// findOwnerlessData finds the data folder of a checkout that was moved before it had an owner file. It recognises
// the folder by the owner name on its secrets.
func (h Home) findOwnerlessData(current owner) string {
	for _, path := range h.findInCheckouts(secretsName) {
		id := filepath.Base(filepath.Dir(path))
		if current.Identity == "" || disk.Exists(h.checkoutFile(id, ownerName)) {
			continue
		}
		stored, _ := secrets.Vault{Path: path, Owners: []string{gitOwnerPrefix + current.Identity}}.List()
		if len(stored) == 0 {
			continue
		}
		record, _ := RecordFormat.Load(h.checkoutFile(id, recordName))
		if record.Applied() && record.Abandoned() &&
			(current.Root == current.Top || strings.HasSuffix(record.Root, current.pathInRepo())) {
			return id
		}
	}
	return ""
}

// Register gives the checkout an identity, and records which data folder is its own and where the checkout is now.
// Call it before storing any data.
func (c Checkout) Register() error {
	if err := repo.Enclosing(c.Root).EnsureIdentity(); err != nil {
		return remedy.With(fmt.Errorf("cannot mark this checkout: %w", err),
			"Make its .git folder writable, then try again")
	}
	return c.SaveLocation()
}

// SaveLocation is like [Checkout.Register], except that it does not write to the checkout's .git folder.
func (c Checkout) SaveLocation() error {
	path, current := c.dataPath(ownerName), ownerAt(c.Root)
	current.Origin = repo.Enclosing(c.Root).Origin()
	if recorded, err := ownerFormat.Load(path); err == nil && recorded == current {
		return nil
	}
	return ownerFormat.Save(path, current)
}
