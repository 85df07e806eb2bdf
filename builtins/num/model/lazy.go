package model

import "sync"

// Lazy holds something costly that a model works out when it is first needed, such as a factorisation. Unlike
// sync.OnceValues it forgets a failure, which may only have been an interruption.
type Lazy[T any] struct {
	mutex sync.Mutex
	ready bool
	value T
}

// Get returns the value, which compute makes unless it has before.
func (l *Lazy[T]) Get(compute func() (T, error)) (T, error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.ready {
		return l.value, nil
	}
	value, err := compute()
	if err == nil {
		l.value, l.ready = value, true
	}
	return value, err
}
