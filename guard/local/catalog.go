package local

import (
	"slices"

	"mcpm/guard/pins"
	"mcpm/providers/state"
)

// Catalog returns every definition that an applied server is checked against: the reviewed definitions in the lock, and
// the definitions pinned on this machine.
func Catalog(checkout state.Checkout, record state.Record, name string) (pins.Catalog, error) {
	reviewed, err := Reviewed(checkout.Home, record.Servers[name])
	if err != nil {
		return pins.Catalog{}, err
	}
	var definitions []pins.Definition
	if reviewed != nil {
		definitions = slices.Clone(reviewed.Definitions)
	}
	memory, err := PinFile(checkout.PinsPath(name)).Load()
	for _, pinned := range memory.ForBasis(Basis(record, name)).Pinned {
		definitions = append(definitions, pinned.Definition)
	}
	return pins.NewCatalog(definitions, nil), err
}
