package state

import (
	"path/filepath"

	"mcpm/providers/secrets"
)

// FleetPath is a file of the export to a collector.
func (h Home) FleetPath(name string) string { return filepath.Join(h.join("fleet"), name) }

// FleetVault holds the collector's credentials, which are the machine's and no
// checkout's. The setting is the value of [secrets.StoreVariable].
func (h Home) FleetVault(setting string) secrets.Vault {
	account := idOf(string(h)) + "/fleet"
	return secrets.Vault{
		Path: h.FleetPath("secrets.json"), Account: account, Key: h.Key(), Owners: []string{"fleet"}, Setting: setting,
	}
}
