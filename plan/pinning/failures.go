package pinning

import (
	"errors"

	"mcpm/spec/addr"
	"mcpm/spec/sorted"
)

// Failures maps each server that cannot be locked to the reason. A skill is keyed by its whole address.
// Each reason names its resource.
type Failures map[string]error

// List returns the reasons in the order of the servers' names.
func (f Failures) List() (all []error) {
	for _, name := range sorted.Keys(f) {
		all = append(all, f[name])
	}
	return all
}

// Err returns the reasons joined, or nil if there are none.
func (f Failures) Err() error { return errors.Join(f.List()...) }

// FailedAddress returns the address that a key of [Failures] stands for.
func FailedAddress(key string) addr.Address {
	if address, err := addr.Parse(key); err == nil {
		return address
	}
	return addr.Server(key)
}
