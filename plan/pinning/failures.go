package pinning

import (
	"errors"

	"mcpm/spec/sorted"
)

// Failures maps each server that cannot be locked to the reason. Each reason names its server.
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
