package pypi

import "sync"

// keyedMutex is a mutex for each string. The zero value is ready to use.
type keyedMutex struct {
	mutexes sync.Map
}

func (k *keyedMutex) lock(key string) (unlock func()) {
	stored, _ := k.mutexes.LoadOrStore(key, new(sync.Mutex))
	mutex := stored.(*sync.Mutex)
	mutex.Lock()
	return mutex.Unlock
}

// memo computes each value once. It keeps no failure, since that may be only
// the cancellation of the caller that came first.
type memo[V any] struct {
	turns  keyedMutex
	values sync.Map
}

func (m *memo[V]) get(key string, compute func() (V, error)) (V, error) {
	defer m.turns.lock(key)()
	if value, ok := m.values.Load(key); ok {
		return value.(V), nil
	}
	value, err := compute()
	if err == nil {
		m.values.Store(key, value)
	}
	return value, err
}
