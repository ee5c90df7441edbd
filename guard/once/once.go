// Package once lets a log report each thing only the first time that it happens.
package once

import "sync"

// maxKeys keeps a server that invents names from filling memory, the log or the disk.
const maxKeys = 256

// Each remembers the keys that it has seen. It is safe for concurrent use.
type Each struct {
	mutex sync.Mutex
	keys  map[string]bool
}

// IsFirst reports whether a key is new. After 256 keys, it reports false for all others.
func (e *Each) IsFirst(key string) bool {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.keys[key] || len(e.keys) == maxKeys {
		return false
	}
	if e.keys == nil {
		e.keys = map[string]bool{}
	}
	e.keys[key] = true
	return true
}
