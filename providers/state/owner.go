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

// owner says whose data a folder in mcpm's home holds: secrets, sign-ins, pins and what servers have saved.
// That data follows a checkout that is moved, and passes to no copy, and to no other checkout at the same path.
type owner struct {
	disk.Versioned
	// Root is where the checkout was last seen, and Top the repository around it then.
	Root string `json:"root"`
	Top  string `json:"top"`
	// Folder, TopFolder and Parent are the ids of those two, and of the folder above Top.
	Folder    disk.FolderID `json:"folder"`
	TopFolder disk.FolderID `json:"top_folder"`
	Parent    disk.FolderID `json:"parent"`
	InGit     bool          `json:"in_git,omitempty"`
	// Identity is that of the git checkout. A copy has it too.
	Identity string `json:"identity,omitempty"`
}

const ownerName = "owner.json"

var ownerFormat = disk.Format[owner]{
	Name: "note of an owner", Version: 1, Remedy: `Delete it and run "mcpm apply" in its checkout`,
}

func ownerAt(root string) owner {
	around := repo.Enclosing(root)
	return owner{
		Versioned: ownerFormat.Current(),
		Root:      root, Top: around.Top, InGit: around.Git, Identity: around.Identity(),
		Folder: disk.FolderIDOf(root), TopFolder: disk.FolderIDOf(around.Top),
		Parent: disk.FolderIDOf(filepath.Dir(around.Top)),
	}
}

// is reports whether here is the checkout that o describes.
func (o owner) is(here owner) bool {
	switch {
	case o.Identity != "" && o.Identity != here.Identity:
		return false
	case o.Folder.Is(here.Root):
		return true
	case o.below() != here.below() || o.InGit != here.InGit:
		return false
	case o.TopFolder.Is(here.Top):
		return true // Git makes a subfolder anew when it switches branches.
	case o.Root == here.Root:
		// A restore of the whole disk, or a container's next mount, gives a checkout new ids. Otherwise this is another
		// folder.
		parent := filepath.Dir(here.Top)
		return o.TopFolder == disk.FolderID{} || !o.Parent.Is(parent) || !disk.OnOneDisk(parent, here.Top)
	}
	// Within a disk, a move keeps the ids. A move to another is a copy whose original is gone.
	keptIDs := o.TopFolder != disk.FolderID{} && disk.OnOneDisk(o.Top, here.Top)
	return o.Identity != "" && !keptIDs && repo.Enclosing(o.Root).Identity() != o.Identity
}

// below is the way from the top of the repository to the stack.
func (o owner) below() string {
	relative, _ := disk.Within(o.Top, o.Root)
	return relative
}

// dataID names the folder of the checkout's data. It is never moved, since the keychain knows the values by it.
func (c Checkout) dataID() string {
	here, usual := ownerAt(c.Root), c.pathID()
	first, err := ownerFormat.Load(c.Home.inCheckouts(usual, ownerName))
	if err == nil && first.Version() > 0 && first.is(here) {
		return usual
	}
	for _, path := range c.Home.each(ownerName) {
		if other, err := ownerFormat.Load(path); err == nil && other.is(here) {
			return filepath.Base(filepath.Dir(path))
		}
	}
	if id := c.Home.movedWithoutOwner(here); id != "" && !disk.Exists(c.Home.inCheckouts(usual, secretsName)) {
		return id
	}
	if first.Version() == 0 {
		return usual
	}
	return idOf(fmt.Sprint(here.Root, here.Folder, here.Identity))
}

// movedWithoutOwner finds, by its secrets, the data of a checkout that was moved before any owner was noted.
func (h Home) movedWithoutOwner(here owner) string {
	for _, path := range h.each(secretsName) {
		id := filepath.Base(filepath.Dir(path))
		if here.Identity == "" || disk.Exists(h.inCheckouts(id, ownerName)) {
			continue
		}
		stored, _ := secrets.Vault{Path: path, Owners: []string{gitOwner + here.Identity}}.List()
		if len(stored) == 0 {
			continue
		}
		record, _ := RecordFormat.Load(h.inCheckouts(id, recordName))
		if record.Applied() && record.Abandoned() &&
			(here.Root == here.Top || strings.HasSuffix(record.Root, here.below())) {
			return id
		}
	}
	return ""
}

// Claim notes which data is this checkout's, and where the checkout is now. Call it before anything is stored.
func (c Checkout) Claim() error {
	if err := repo.Enclosing(c.Root).EnsureIdentity(); err != nil {
		return remedy.With(fmt.Errorf("cannot mark this checkout: %w", err),
			"Make its .git folder writable, then try again")
	}
	return c.NoteOwner()
}

// NoteOwner is [Checkout.Claim] for a checkout whose .git folder may stay as it is.
func (c Checkout) NoteOwner() error {
	path, here := c.join(ownerName), ownerAt(c.Root)
	if noted, err := ownerFormat.Load(path); err == nil && noted == here {
		return nil
	}
	return ownerFormat.Save(path, here)
}
