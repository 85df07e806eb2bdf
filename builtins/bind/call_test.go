package bind

import (
	"io"
	"slices"
	"testing"

	"go.starlark.net/starlark"
)

func TestOnlyReleaseLockReleasesTheLock(t *testing.T) {
	var held []bool
	probe := func(c *Call) (any, error) {
		for _, step := range []func(){
			func() { c.Context() },
			func() { c.ReleaseLock() },
			c.AcquireLock,
			func() { c.ReleaseLock() },
			func() { c.Value("x") },
		} {
			step()
			free := c.Session().lock.TryLock()
			if free {
				c.Session().lock.Unlock()
			}
			held = append(held, !free)
		}
		return nil, nil
	}
	in := NewSession(io.Discard, io.Discard, []Module{{Global: true, Defs: []Def{{Sig: "probe(x=1)", Fn: probe}}}})
	err := in.Run(t.Context(), func(thread *starlark.Thread) error { return in.Exec(thread, "test.star", "probe()") })
	want := []bool{true, false, true, false, true}
	if err != nil || !slices.Equal(held, want) {
		t.Errorf("the lock was held %v, want %v: %v", held, want, err)
	}
}

func TestSessionsShareNoState(t *testing.T) {
	type count int
	first := NewSession(io.Discard, io.Discard, nil)
	second := NewSession(io.Discard, io.Discard, nil)
	*State[count](first) = 3
	if *State[count](first) != 3 || *State[count](second) != 0 {
		t.Errorf("got %d and %d, want 3 and 0", *State[count](first), *State[count](second))
	}
}
