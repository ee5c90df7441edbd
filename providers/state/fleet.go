package state

import (
	"path/filepath"

	"mcpm/providers/secrets"
)

// FleetPath returns the path of a file that is used to export events to an OpenTelemetry collector.
func (h Home) FleetPath(name string) string { return filepath.Join(h.join("fleet"), name) }

// FleetVault returns the vault for the collector's credentials, which belong to the machine rather than to a
// checkout. setting is the value of [secrets.StoreVariable].
func (h Home) FleetVault(setting string) secrets.Vault {
	account := hashID(string(h)) + "/fleet"
	return secrets.Vault{
		Path: h.FleetPath("secrets.json"), Account: account, Key: h.Key(), Owners: []string{"fleet"}, Setting: setting,
	}
}
