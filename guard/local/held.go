package local

import (
	"mcpm/guard/pins"
	"mcpm/providers/state"
)

// Held lists the new and changed definitions that a server's guard withholds from clients.
type Held struct {
	Changes []pins.Difference

	store state.Shared[pins.Memory]
	basis string
	shown []pins.StoredDefinition
}

// HeldFrom returns the withheld definitions of an applied server.
func HeldFrom(checkout state.Checkout, record state.Record, name string) (Held, error) {
	return loadHeld(checkout.PinsPath(name), Basis(record, name), func() (*pins.Catalog, error) {
		return Reviewed(checkout.Home, record.Servers[name])
	})
}

// HeldLoose returns the withheld definitions of a server that is guarded without a stack.
func HeldLoose(home state.Home, name string) (Held, error) {
	return loadHeld(home.LoosePinsPath(name), "", func() (*pins.Catalog, error) { return nil, nil })
}

func loadHeld(path, basis string, reviewed func() (*pins.Catalog, error)) (Held, error) {
	store := PinFile(path)
	memory, err := store.Load()
	memory = memory.ForBasis(basis)
	if err != nil || len(memory.Held) == 0 {
		return Held{}, err
	}
	// If the reviewed definitions cannot be read, everything is shown as new. The plan reports the missing file.
	catalog, err := reviewed()
	if err != nil || catalog == nil {
		catalog = &pins.Catalog{}
	}
	return Held{Changes: memory.Differences(*catalog), store: store, basis: basis, shown: memory.Held}, nil
}

// Accept pins, on this machine, exactly the definitions that Changes shows.
func (h Held) Accept() error {
	return h.store.Update(func(memory *pins.Memory) bool {
		if memory.Basis == h.basis {
			memory.Accept(h.shown)
		}
		return memory.Basis == h.basis
	})
}
