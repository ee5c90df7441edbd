package local

import (
	"mcpm/guard/pins"
	"mcpm/providers/state"
)

// Withheld lists the new and changed definitions that a server's guard withholds from clients.
type Withheld struct {
	Changes []pins.Difference

	store state.Shared[pins.Memory]
	// basis identifies the capture or package, and the sandbox, for which the pins were made (see [Basis]). shown holds
	// the definitions that Changes describes.
	basis string
	shown []pins.StoredDefinition
}

// WithheldFromStack returns the withheld definitions of an applied server.
func WithheldFromStack(checkout state.Checkout, record state.Record, name string) (Withheld, error) {
	return loadWithheld(checkout.PinsPath(name), Basis(record, name), func() (*pins.Catalog, error) {
		return Reviewed(checkout.Home, record.Servers[name])
	})
}

// WithheldWithoutStack returns the withheld definitions of a server that is guarded without a stack.
func WithheldWithoutStack(home state.Home, name string) (Withheld, error) {
	return loadWithheld(home.StandalonePinsPath(name), "", func() (*pins.Catalog, error) { return nil, nil })
}

// loadWithheld reads the file of pins at path. It calls reviewed only if something is withheld.
func loadWithheld(path, basis string, reviewed func() (*pins.Catalog, error)) (Withheld, error) {
	store := PinFile(path)
	memory, err := store.Load()
	memory = memory.ForBasis(basis)
	if err != nil || len(memory.Withheld) == 0 {
		return Withheld{}, err
	}
	// If the reviewed definitions cannot be read, everything is shown as new. The plan reports the missing file.
	catalog, err := reviewed()
	if err != nil || catalog == nil {
		catalog = &pins.Catalog{}
	}
	return Withheld{Changes: memory.Differences(*catalog), store: store, basis: basis, shown: memory.Withheld}, nil
}

// Accept pins, on this machine, exactly the definitions that Changes shows.
func (w Withheld) Accept() error {
	return w.store.Update(func(memory *pins.Memory) bool {
		if memory.Basis == w.basis {
			memory.Accept(w.shown)
		}
		return memory.Basis == w.basis
	})
}
