// Package records keeps append-only logs of results in JSON Lines.
package records

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"ersatz/builtins/version"
)

// A Header starts every record.
type Header struct {
	Format int `json:"format"`
}

func (h Header) format() int { return h.Format }

// A Record is a struct that embeds a Header.
type Record interface{ format() int }

// An Origin says how long a result took, when it was finished, and with what.
type Origin struct {
	Seconds  float64 `json:"seconds"`
	Finished string  `json:"finished"`
	Version  string  `json:"version"`
	Machine  string  `json:"machine"`
}

// Took returns the origin of a result that this process has just finished.
func Took(d time.Duration) Origin {
	return Origin{
		Seconds:  d.Seconds(),
		Finished: time.Now().UTC().Format(time.RFC3339),
		Version:  version.String(),
		Machine:  version.Machine(),
	}
}

// A Log is the files NAME-*.jsonl of a folder. Files are only ever added to it, each atomically and under a name
// of its own, so any number of processes may share it and none can damage what another has finished.
type Log[T Record] struct {
	Dir, Name string
	Format    int // the latest that this release reads
}

const extension = ".jsonl"

// Read passes on every record, oldest first. A missing folder is an empty log.
func (l Log[T]) Read(add func(*T)) error { return l.Follow()(add) }

// Follow returns a function like Read that passes over the files which it has read before.
func (l Log[T]) Follow() func(add func(*T)) error {
	seen := map[string]bool{}
	return func(add func(*T)) error {
		entries, err := os.ReadDir(l.Dir) // in order of name, and so of time
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		for _, entry := range entries {
			name := entry.Name()
			if seen[name] || !strings.HasPrefix(name, l.Name+"-") || !strings.HasSuffix(name, extension) {
				continue
			}
			seen[name] = true
			if err := l.readFile(filepath.Join(l.Dir, name), add); err != nil {
				return err
			}
		}
		return nil
	}
}

func (l Log[T]) readFile(path string, add func(*T)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := l.Decode(file, add); err != nil {
		return fmt.Errorf("cannot read %s, %w", path, err)
	}
	return nil
}

// Decode passes on the records of one file's text.
func (l Log[T]) Decode(source io.Reader, add func(*T)) error {
	decoder := json.NewDecoder(source)
	for line := 1; ; line++ {
		var r T
		err := decoder.Decode(&r)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case r.format() > l.Format:
			return fmt.Errorf("line %d: it is in format %d, from a later version of Ersatz; this one reads up to %d",
				line, r.format(), l.Format)
		case err != nil:
			return fmt.Errorf("line %d: %w", line, err)
		}
		add(&r)
	}
}
