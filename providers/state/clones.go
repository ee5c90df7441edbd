package state

import (
	"path/filepath"

	"mcpm/providers/repo"
	"mcpm/providers/secrets"
)

// Clone is another clone of a checkout's repository. It may have been deleted since.
type Clone struct {
	Root  string
	Vault secrets.Vault
}

// OtherClones returns the clones that have the same stack folder, and have stored something on this machine.
func (c Checkout) OtherClones() []Clone {
	current, origin, ownID := ownerAt(c.Root), repo.Enclosing(c.Root).Origin(), c.dataID()
	var clones []Clone
	for _, path := range c.Home.findInCheckouts(ownerName) {
		id := filepath.Base(filepath.Dir(path))
		other, _ := ownerFormat.Load(path) // A damaged file has no origin.
		if origin != "" && other.Origin == origin && other.pathInRepo() == current.pathInRepo() && id != ownID {
			clones = append(clones, Clone{Root: other.Root, Vault: secrets.Vault{
				Path: c.Home.checkoutFile(id, secretsName), Account: id, Key: c.Home.Key(),
				Owners: []string{gitOwnerPrefix + other.Identity},
			}})
		}
	}
	return clones
}
