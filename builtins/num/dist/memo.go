package dist

import "sync"

// A memo keeps what was worked out for each shape of distribution, so that inputs and calls share it.
type memo[K comparable, V any] struct {
	mutex  sync.Mutex
	values map[K]func() V
}

// get returns the value of a key. It calls compute only if that is not known.
func (m *memo[K, V]) get(key K, compute func(K) V) V {
	const mostKept = 4096 // of a few kilobytes each
	m.mutex.Lock()
	value, known := m.values[key]
	if !known {
		if m.values == nil || len(m.values) == mostKept {
			m.values = map[K]func() V{}
		}
		value = sync.OnceValue(func() V { return compute(key) })
		m.values[key] = value
	}
	m.mutex.Unlock()
	return value()
}
