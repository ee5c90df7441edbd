package state

import (
	"os"
	"path/filepath"

	"mcpm/providers/store"
)

const copiesName = "copies"

// ServerCopies returns the folder with a server's writable copies of its package.
func (c Checkout) ServerCopies(server string) store.Copies {
	return store.Copies(filepath.Join(c.dataPath(copiesName), server))
}

// Copies maps each server that has ever had a writable copy in this checkout to the folder with its copies.
func (f Folder) Copies() map[string]store.Copies {
	dir, all := filepath.Join(f.Dir, copiesName), map[string]store.Copies{}
	found, _ := os.ReadDir(dir) // If the folder is missing, there are no copies.
	for _, dirEntry := range found {
		if dirEntry.IsDir() {
			all[dirEntry.Name()] = store.Copies(filepath.Join(dir, dirEntry.Name()))
		}
	}
	return all
}

// RunsFromCopy reports whether the server starts from a copy of a tree, as an npm or PyPI package does.
func (s Server) RunsFromCopy() bool { return s.NeedsTree() && s.Package.Image == "" }

// Rescue moves the data that servers saved in one of the store's trees to the copies of every server that uses the
// tree. If no server does, it keeps the data in a separate folder and returns that folder. tree is the tree's key in
// the store.
func (h Home) Rescue(tree string) (unclaimed string, err error) {
	folders, err := h.Folders()
	if err != nil {
		return "", err
	}
	var recipients []store.Copies
	for _, folder := range folders {
		record, _ := RecordFormat.Load(folder.Record) // An unreadable record starts no server, so it can be skipped.
		for name, server := range record.Servers {
			if server.Package != nil && server.Package.Tree == tree && server.Package.Image == "" {
				recipients = append(recipients, store.Copies(filepath.Join(folder.Dir, copiesName, name)))
			}
		}
	}
	if len(recipients) == 0 {
		unclaimed = filepath.Join(h.join("rescued"), tree)
		recipients = []store.Copies{store.Copies(unclaimed)}
	}
	if rescued, err := h.Store().Rescue(tree, recipients); !rescued || err != nil {
		return "", err
	}
	return unclaimed, nil
}
