package egress

import (
	"errors"
	"fmt"
	"sync"

	"mcpm/spec/remedy"
)

// maxReported keeps a program that invents names from filling memory or the log.
const maxReported = 256

// reporter calls a function once for each destination, and never concurrently.
type reporter struct {
	callback func(destination, why string)

	mu       sync.Mutex
	reported map[string]bool
}

func newReporter(callback func(destination, why string)) *reporter {
	return &reporter{callback: callback, reported: map[string]bool{}}
}

func (r *reporter) report(destination, why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.callback == nil || r.reported[destination] || len(r.reported) == maxReported {
		return
	}
	r.reported[destination] = true
	r.callback(destination, why)
}

// errRefused is wrapped by the error for a destination that is not allowed.
var errRefused = errors.New("mcpm: the sandbox may not reach")

func refusalError(destination, why string) error {
	if why != "" {
		destination += ": " + why
	}
	return remedy.With(fmt.Errorf("%w %s", errRefused, destination),
		"To allow it, add it to network in the server's confine block.")
}
