// Package once remembers what has been worked out.
package once

import "sync"

// A Map works out one value for each key, however many goroutines ask for it. The zero value is empty.
type Map[K comparable, V any] struct{ values sync.Map }

// Get returns the key's value, which the first caller makes.
func (m *Map[K, V]) Get(key K, work func() V) V {
	value, _ := m.Try(key, func() (V, error) { return work(), nil })
	return value
}

// Try is Get for work that can fail. A failure is remembered too.
func (m *Map[K, V]) Try(key K, work func() (V, error)) (V, error) {
	known, ok := m.values.Load(key)
	if !ok {
		known, _ = m.values.LoadOrStore(key, sync.OnceValues(work))
	}
	return known.(func() (V, error))()
}

// Values yields those that have been asked for.
func (m *Map[K, V]) Values(yield func(V) bool) {
	for _, known := range m.values.Range {
		if value, err := known.(func() (V, error))(); err == nil && !yield(value) {
			return
		}
	}
}

// Forget has a key's value made afresh when it is next asked for.
func (m *Map[K, V]) Forget(key K) { m.values.Delete(key) }
