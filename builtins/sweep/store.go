package sweep

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"ersatz/builtins/files"
)

// Code is a digest of each thing that a sweep's function depends on, by a name that a user would know.
type Code map[string]string

// Digest stands for all of it.
func (c Code) Digest() string {
	text, _ := json.Marshal(c) // sorted by key, and cannot fail
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// FileDigest returns the digest of a file's contents, or "" if it cannot be read.
func FileDigest(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// A Store is a folder of records. Files are only ever added to it, each atomically and under a name of its
// own, so any number of processes may share it and none can damage what another has finished.
type Store struct {
	Dir  string
	Code Code
}

// Found is what a store holds for one cell.
type Found struct {
	Current *Record // computed by today's code and inputs; a failure only if there is no success
	Stale   *Record // the latest success by others
}

// Load returns what the store holds, by key, and for stale records what has changed. values has, by key,
// what each record's Values should be.
func (s Store) Load(values map[string]map[string]string) (found map[string]Found, changes func(*Record) []string, err error) {
	entries, err := os.ReadDir(s.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	digest, inputs := s.Code.Digest(), map[string]string{}
	changedInputs := func(r *Record) (names []string) {
		if !maps.Equal(r.Values, values[r.Key()]) {
			names = append(names, "the values in params")
		}
		for path, old := range r.Inputs {
			if _, seen := inputs[path]; !seen {
				inputs[path] = FileDigest(path)
			}
			if inputs[path] != old {
				names = append(names, "the file "+path)
			}
		}
		return names
	}
	found = map[string]Found{}
	for _, entry := range entries { // in order of name, and so of time
		if !holdsRecords(entry) {
			continue
		}
		err := readRecords(filepath.Join(s.Dir, entry.Name()), func(r *Record) {
			key := r.Key()
			f := found[key]
			if current := r.Code == digest && changedInputs(r) == nil; current && (f.Current == nil || f.Current.Failure != "") {
				f.Current = r
			} else if !current && r.Failure == "" {
				f.Stale = r
			}
			found[key] = f
		})
		if err != nil {
			return nil, nil, err
		}
	}
	return found, func(r *Record) []string { return append(s.changedCode(r.Code), changedInputs(r)...) }, nil
}

func holdsRecords(entry fs.DirEntry) bool {
	return strings.HasPrefix(entry.Name(), "cells-") && strings.HasSuffix(entry.Name(), ".jsonl")
}

// Counter returns a function that counts the records which have appeared since it was last called. It is
// for showing progress, and ignores errors.
func (s Store) Counter() func() int {
	seen := map[string]bool{}
	count := func() (n int) {
		entries, _ := os.ReadDir(s.Dir)
		for _, entry := range entries {
			if holdsRecords(entry) && !seen[entry.Name()] {
				seen[entry.Name()] = true
				_ = readRecords(filepath.Join(s.Dir, entry.Name()), func(*Record) { n++ })
			}
		}
		return n
	}
	count()
	return count
}

func readRecords(path string, add func(*Record)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := decodeRecords(file, add); err != nil {
		return fmt.Errorf("cannot read %s, %w", path, err)
	}
	return nil
}

func decodeRecords(source io.Reader, add func(*Record)) error {
	for decoder, line := json.NewDecoder(source), 1; ; line++ {
		var r Record
		switch err := decoder.Decode(&r); {
		case errors.Is(err, io.EOF):
			return nil
		case r.Format > Format:
			return fmt.Errorf("line %d: it is in format %d, from a later version of Ersatz; this one reads up to %d", line, r.Format, Format)
		case err != nil:
			return fmt.Errorf("line %d: %w", line, err)
		}
		add(&r)
	}
}

func (s Store) codePath(digest string) string {
	return filepath.Join(s.Dir, "code-"+filepath.Base(digest)+".json")
}

func (s Store) changedCode(digest string) []string {
	var old Code
	if text, err := os.ReadFile(s.codePath(digest)); err != nil || json.Unmarshal(text, &old) != nil {
		return []string{"the script"}
	}
	both := maps.Clone(s.Code)
	maps.Copy(both, old)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return old[name] == s.Code[name] })
}

// A Writer stores records as they finish. Those that arrive during one write go into the next together,
// so that quick cells do not each wait for the disk.
type Writer struct {
	queue chan *Record
	done  chan struct{}
	err   error
}

// NewWriter checks that the store can be written to. failed is called if a later write fails.
func (s Store) NewWriter(failed func()) (*Writer, error) {
	text, _ := json.MarshalIndent(s.Code, "", "  ")
	if err := files.WriteText(s.codePath(s.Code.Digest()), string(text)+"\n"); err != nil {
		return nil, err
	}
	w := &Writer{queue: make(chan *Record, 1<<14), done: make(chan struct{})}
	go func() {
		defer close(w.done)
		var batch []*Record
		for r := range w.queue {
			for batch = append(batch, r); len(w.queue) > 0 && len(batch) < cap(w.queue); {
				batch = append(batch, <-w.queue)
			}
			// After a failure the batch is kept, and tried again with the cells that were still running.
			if w.err = s.write(batch); w.err == nil {
				batch = nil
			} else {
				failed()
			}
		}
	}()
	return w, nil
}

func (s Store) write(batch []*Record) error {
	name := fmt.Sprintf("cells-%s-%.8s.jsonl", time.Now().UTC().Format("20060102T150405.000000"), strings.ToLower(rand.Text()))
	return files.WriteAtomically(filepath.Join(s.Dir, name), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		for _, r := range batch {
			if err := encoder.Encode(r); err != nil {
				return err
			}
		}
		return nil
	})
}

// Add queues a record.
func (w *Writer) Add(r *Record) { w.queue <- r }

// Close waits until every record is on disk.
func (w *Writer) Close() error {
	close(w.queue)
	<-w.done
	return w.err
}
