// Package work lets long computations say how far they have come, without knowing who is watching.
package work

import (
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A Board lists the tasks in progress. A display polls it.
type Board struct {
	mu    sync.Mutex
	tasks []*Task
}

// A Task is one computation in progress. Its methods are safe for concurrent use.
type Task struct {
	Name    string
	Started time.Time
	board   *Board
	total   int64
	done    atomic.Int64
}

type boardKey struct{}

// With returns a context whose tasks appear on b.
func With(ctx context.Context, b *Board) context.Context {
	return context.WithValue(ctx, boardKey{}, b)
}

// Start announces a task of total units. The caller must End it.
func Start(ctx context.Context, name string, total int) *Task {
	t := &Task{Name: name, Started: time.Now(), total: int64(max(total, 1))}
	if b, ok := ctx.Value(boardKey{}).(*Board); ok {
		t.board = b
		b.mu.Lock()
		defer b.mu.Unlock()
		b.tasks = append(b.tasks, t)
	}
	return t
}

// Add records n more finished units.
func (t *Task) Add(n int) { t.done.Add(int64(n)) }

// Reach records that the given share of the task, from 0 to 1, is finished. Progress never goes back.
func (t *Task) Reach(share float64) {
	if share > t.Share() {
		t.done.Store(int64(math.Round(min(share, 1) * float64(t.total))))
	}
}

// Share returns the finished share of the task, from 0 to 1.
func (t *Task) Share() float64 { return min(1, float64(t.done.Load())/float64(t.total)) }

// End takes the task off its board.
func (t *Task) End() {
	if b := t.board; b != nil {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.tasks = slices.DeleteFunc(b.tasks, func(other *Task) bool { return other == t })
	}
}

// Tasks returns the tasks in progress, oldest first.
func (b *Board) Tasks() []*Task {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.tasks)
}
