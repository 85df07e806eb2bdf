package records

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"ersatz/builtins/store/atomicfile"
)

// Append adds one file, which holds the records.
func (l Log[T]) Append(batch ...*T) error {
	now := time.Now().UTC().Format("20060102T150405.000000")
	name := fmt.Sprintf("%s-%s-%.8s%s", l.Name, now, strings.ToLower(rand.Text()), extension)
	return atomicfile.Write(filepath.Join(l.Dir, name), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		for _, r := range batch {
			if err := encoder.Encode(r); err != nil {
				return err
			}
		}
		return nil
	})
}

// A Writer stores records as they finish. Those that arrive during one write go into the next together,
// so that quick results do not each wait for the disk.
type Writer[T any] struct {
	queue chan *T
	done  chan struct{}
	err   error
}

// longestQueue bounds the records that wait in memory for a slow disk.
const longestQueue = 1 << 14

// NewWriter starts a writer that passes its batches to write, which is or calls a log's Append. failed is
// called whenever that fails.
func NewWriter[T any](write func(batch ...*T) error, failed func()) *Writer[T] {
	w := &Writer[T]{queue: make(chan *T, longestQueue), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		var batch []*T
		for r := range w.queue {
			batch = append(batch, r)
			for len(w.queue) > 0 && len(batch) < longestQueue {
				batch = append(batch, <-w.queue)
			}
			w.err = write(batch...)
			if w.err != nil {
				failed() // the batch is kept, and tried again with the results that are still to come
				continue
			}
			batch = nil
		}
	}()
	return w
}

// Add queues a record.
func (w *Writer[T]) Add(r *T) { w.queue <- r }

// Close waits until every record is on disk.
func (w *Writer[T]) Close() error {
	close(w.queue)
	<-w.done
	return w.err
}
