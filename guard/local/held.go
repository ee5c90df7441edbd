package local

import (
	"mcpm/guard/pins"
	"mcpm/providers/state"
)

// Held is what a server's guard keeps from its clients.
type Held struct {
	Changes []pins.Difference

	store state.Shared[pins.Memory]
	basis string
	shown []pins.Seen
}

// HeldFrom looks at an applied server.
func HeldFrom(checkout state.Checkout, record state.Record, name string) (Held, error) {
	return held(checkout.PinsPath(name), Basis(record, name), func() (*pins.Catalog, error) {
		return Reviewed(checkout.Home, record.Servers[name])
	})
}

// HeldLoose looks at a server that is guarded without a stack.
func HeldLoose(home state.Home, name string) (Held, error) {
	return held(home.LoosePinsPath(name), "", func() (*pins.Catalog, error) { return nil, nil })
}

func held(path, basis string, reviewed func() (*pins.Catalog, error)) (Held, error) {
	store := Memory(path)
	memory, err := store.Load()
	memory = memory.On(basis)
	if err != nil || len(memory.Held) == 0 {
		return Held{}, err
	}
	// Without the reviewed text all is shown as new; the plan says that it is missing.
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
