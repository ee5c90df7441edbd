// Package memo keeps concurrent callers from doing the same work twice.
package memo

import "sync"

// Mutexes has a separate mutex for each string key. The zero value is ready to use.
type Mutexes struct {
	mutexes sync.Map
}

// Lock takes the mutex for key.
func (m *Mutexes) Lock(key string) (unlock func()) {
	stored, _ := m.mutexes.LoadOrStore(key, new(sync.Mutex))
	mutex := stored.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

// Values computes the value for each key once. It does not cache errors, because an error may only mean that the
// first caller was cancelled.
type Values[V any] struct {
	locks  Mutexes
	values sync.Map
}

// Get returns the value for key, and computes it if there is none.
func (m *Values[V]) Get(key string, compute func() (V, error)) (V, error) {
	defer m.locks.Lock(key)()
	if value, ok := m.values.Load(key); ok {
		return value.(V), nil
	}
	value, err := compute()
	if err == nil {
		m.values.Store(key, value)
	}
	return value, err
}
