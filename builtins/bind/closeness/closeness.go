// Package closeness compares arrays within a tolerance, and describes the worst element.
package closeness

import (
	"fmt"
	"math"

	"go.starlark.net/starlark"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/array"
)

// A Mismatch is the worst of the elements in which two arrays are not close.
type Mismatch struct {
	shape            []int
	Failures, worst  int
	got, want, limit float64
}

// Compare finds the elements of a that are further than atol + rtol |b| from b.
func Compare(a, b *array.Array, rtol, atol float64) Mismatch {
	m := Mismatch{shape: bind.Must(array.BroadcastShape(a, b))}
	bind.Check(array.CheckShape(array.Double, m.shape))
	wants := bind.Must(b.BroadcastTo(m.shape)).Floats()
	excess := -1.0
	for i, got := range bind.Must(a.BroadcastTo(m.shape)).Floats() {
		want := wants[i]
		limit := atol + rtol*math.Abs(want)
		miss := math.Abs(got - want)
		if got == want || miss <= limit && !math.IsInf(want, 0) {
			continue
		}
		over := miss - limit
		m.Failures++
		if math.IsNaN(over) {
			over = math.Inf(1)
		}
		if over > excess {
			excess, m.worst, m.got, m.want, m.limit = over, i, got, want, limit
		}
	}
	return m
}

// Element names a position in row-major order, or returns "" for a number.
func Element(shape []int, i int) string {
	index := make([]int, len(shape))
	for axis := len(shape) - 1; axis >= 0; axis-- {
		index[axis], i = i%shape[axis], i/shape[axis]
	}
	if len(shape) == 0 {
		return ""
	}
	return fmt.Sprintf(" at %s", bind.ToValue(index))
}

func (m Mismatch) String() string {
	if m.Failures == 0 {
		return ""
	}
	text := fmt.Sprintf("got %v, want %v%s", starlark.Float(m.got), starlark.Float(m.want), Element(m.shape, m.worst))
	if miss := math.Abs(m.got - m.want); m.limit > 0 && !math.IsNaN(miss) {
		text += fmt.Sprintf(": off by %.3g, where %.3g is allowed", miss, m.limit)
	}
	if m.Failures > 1 {
		text += fmt.Sprintf(" (the worst of %d)", m.Failures)
	}
	return text
}
