// Package memo keeps concurrent callers from doing one piece of work twice.
package memo

import "sync"

// Mutexes is a mutex for each string. The zero value is ready to use.
type Mutexes struct {
	mutexes sync.Map
}

// Lock takes the mutex for key.
func (k *Mutexes) Lock(key string) (unlock func()) {
	stored, _ := k.mutexes.LoadOrStore(key, new(sync.Mutex))
	mutex := stored.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

// Values computes each value once. It keeps no failure, since that may be only
// the cancellation of the caller that came first.
type Values[V any] struct {
	turns  Mutexes
	values sync.Map
}

// Get returns the value for key, and computes it if there is none.
func (m *Values[V]) Get(key string, compute func() (V, error)) (V, error) {
	defer m.turns.Lock(key)()
	if value, ok := m.values.Load(key); ok {
		return value.(V), nil
	}
	value, err := compute()
	if err == nil {
		m.values.Store(key, value)
	}
	return value, err
}
