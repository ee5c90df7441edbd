package state

import (
	"os"
	"path/filepath"

	"mcpm/providers/store"
)

const copiesName = "copies"

// ServerCopies is where a server has the copies of its package that it runs from and saves in.
func (c Checkout) ServerCopies(server string) store.Copies {
	return store.Copies(filepath.Join(c.join(copiesName), server))
}

// Copies returns those of each server that has ever had one in the checkout, by name.
func (f Folder) Copies() map[string]store.Copies {
	dir, all := filepath.Join(f.Dir, copiesName), map[string]store.Copies{}
	found, _ := os.ReadDir(dir) // Without the folder there are none.
	for _, one := range found {
		if one.IsDir() {
			all[one.Name()] = store.Copies(filepath.Join(dir, one.Name()))
		}
	}
	return all
}

// RunsFromCopy reports whether the server starts from a copy of a tree, as an npm or PyPI package does.
func (s Server) RunsFromCopy() bool { return s.NeedsTree() && s.Package.Image == "" }

// Rescue gives what was saved in one of the store's trees to the servers that have applied it, which all shared it.
// If there are none, it returns the folder in which that is kept.
func (h Home) Rescue(tree string) (unclaimed string, err error) {
	folders, err := h.Folders()
	if err != nil {
		return "", err
	}
	var heirs []store.Copies
	for _, folder := range folders {
		record, _ := RecordFormat.Load(folder.Record) // One that cannot be read starts no server.
		for name, server := range record.Servers {
			if server.Package != nil && server.Package.Tree == tree && server.Package.Image == "" {
				heirs = append(heirs, store.Copies(filepath.Join(folder.Dir, copiesName, name)))
			}
		}
	}
	if len(heirs) == 0 {
		unclaimed = filepath.Join(h.join("rescued"), tree)
		heirs = []store.Copies{store.Copies(unclaimed)}
	}
	if rescued, err := h.Store().Rescue(tree, heirs); !rescued || err != nil {
		return "", err
	}
	return unclaimed, nil
}
