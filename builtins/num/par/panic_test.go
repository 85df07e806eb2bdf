package par

import (
	"errors"
	"runtime"
	"strings"
	"testing"
)

// loops are the ways to run a function on several goroutines.
var loops = map[string]func(fn func(i int)){
	"For":    func(fn func(int)) { For(10, fn) },
	"nested": func(fn func(int)) { For(2, func(int) { For(10, fn) }) },
	"Team": func(fn func(int)) {
		var team Team
		team.Start(3, func() func() { return func() {} })
		defer team.Stop()
		team.For(10, func(_, i int) { fn(i) })
	},
}

func recovered(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func readPastTheEnd(i int) { _ = make([]int, i)[i] }

func TestARuntimeErrorCarriesItsWorkersStack(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	for name, loop := range loops {
		p, ok := recovered(func() { loop(readPastTheEnd) }).(*Panic)
		if !ok {
			t.Fatalf("%s: the panic has no stack", name)
		}
		original := errors.Unwrap(p).Error()
		if !strings.Contains(original, "index out of range") || strings.Contains(original, "\n") {
			t.Errorf("%s: the original error is %q", name, original)
		}
		if !strings.Contains(p.Error(), "readPastTheEnd") {
			t.Errorf("%s: the faulty function is not in %v", name, p)
		}
	}
}

func TestADeliberatePanicPassesUnchanged(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(5))
	var bailout any = errors.New("stop")
	for name, loop := range loops {
		got := recovered(func() { loop(func(int) { panic(bailout) }) })
		if got != bailout {
			t.Errorf("%s: recovered %v", name, got)
		}
	}
}
