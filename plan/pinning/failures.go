package pinning

import (
	"errors"

	"mcpm/spec/sorted"
)

// Failures maps each server that cannot be locked to the reason. Each reason names its server.
type Failures map[string]error

// Err returns the reasons joined in the order of the servers' names, or nil if there are none.
func (f Failures) Err() error {
	var all []error
	for _, name := range sorted.Keys(f) {
		all = append(all, f[name])
	}
	return errors.Join(all...)
}
