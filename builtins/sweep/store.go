package sweep

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"ersatz/builtins/simulator"
	"ersatz/builtins/store/atomicfile"
	"ersatz/builtins/store/digest"
	"ersatz/builtins/store/records"
)

// FileDigest returns what a record's Inputs hold for a file.
func FileDigest(path string) string { return digest.File(context.Background(), path) }

// A Store is the folder of a sweep. Any number of processes may share it.
type Store struct {
	Dir         string
	Code        digest.Set // all that the function depends on
	Format1Code digest.Set // the same, as records of format 1 have it
}

func (s Store) cells() records.Log[Record] {
	return records.Log[Record]{Dir: s.Dir, Name: "cells", Format: Format}
}

// Found is what a store holds for one cell.
type Found struct {
	Current *Record // the latest by today's code and inputs; a failure only if there is no success
	Stale   *Record // the latest success by others
}

// Contents are what a store holds, judged by today's code and files.
type Contents struct {
	Found map[string]Found // by key

	ctx      context.Context
	store    Store
	code     Identity
	settings map[string]map[string]Identity
	audit    *simulator.Audit
	files    digest.Set
	adoptions
}

// Load reads the store. settings has, by the key of each cell that is wanted, those of its settings that are more
// than their labels.
func (s Store) Load(
	ctx context.Context, settings map[string]map[string]Identity, audit *simulator.Audit,
) (*Contents, error) {
	c := &Contents{
		Found: map[string]Found{}, ctx: ctx, store: s, settings: settings, audit: audit, files: digest.Set{},
		code: Identity{Digest: s.Code.Digest(), Format1: s.Format1Code.Digest()},
	}
	if err := c.readAdoptions(s.Dir); err != nil {
		return nil, err
	}
	if err := s.cells().Read(c.add); err != nil {
		return nil, err
	}
	return c, ctx.Err()
}

func (c *Contents) add(r *Record) {
	key := r.Key()
	settings, wanted := c.settings[key]
	if !wanted || c.ctx.Err() != nil {
		return
	}
	f := c.Found[key]
	current := c.digestOf(r, c.code, r.Code) == c.code.Digest && len(c.changedInputs(r, settings)) == 0
	switch {
	case current && (f.Current == nil || f.Current.Failure != "" || r.Failure == ""):
		f.Current = r
	case !current && r.Failure == "":
		f.Stale = r
	}
	if current && r.Format == 1 {
		c.adopt(c.code)
		for _, setting := range settings {
			c.adopt(setting)
		}
	}
	c.Found[key] = f
}

// Changes returns the names of what has changed since a stale record was computed.
func (c *Contents) Changes(r *Record) []string {
	return append(c.changedCode(r), c.changedInputs(r, c.settings[r.Key()])...)
}

func (c *Contents) changedCode(r *Record) []string {
	name := c.digestOf(r, c.code, r.Code)
	if name == c.code.Digest {
		return nil
	}
	var old digest.Set
	text, err := os.ReadFile(c.store.codePath(name))
	if err != nil || json.Unmarshal(text, &old) != nil {
		return []string{"the script"}
	}
	if r.Format == 1 && r.Code != c.code.Format1 {
		return old.Changed(c.store.Format1Code)
	}
	return old.Changed(c.store.Code)
}

func (c *Contents) changedInputs(r *Record, settings map[string]Identity) (names []string) {
	values := digest.Set{}
	for name, stored := range r.Values {
		values[name] = c.digestOf(r, settings[name], stored)
	}
	for _, name := range values.Changed(Digests(settings)) {
		names = append(names, "the values of "+name+" in params")
	}
	files := digest.Set{}
	for path := range r.Inputs {
		if _, seen := c.files[path]; !seen {
			c.files[path] = digest.File(c.ctx, path)
		}
		files[path] = c.files[path]
	}
	paths := r.Inputs.Changed(files)
	for _, w := range r.Simulators {
		changed := c.audit.ChangedFiles(w)
		paths = append(paths, changed...)
		if len(changed) == 0 && c.audit.Refuted(w) {
			names = append(names, "the values that "+w.Name()+" gives")
		}
	}
	for _, path := range paths {
		names = append(names, "the file "+path)
	}
	return names
}

// Counter returns a function that counts the records which have appeared since it was last called. It is
// for showing progress, and ignores errors.
func (s Store) Counter() func() int {
	follow := s.cells().Follow()
	count := func() (n int) {
		_ = follow(func(*Record) { n++ })
		return n
	}
	count()
	return count
}

func (s Store) codePath(name string) string {
	return filepath.Join(s.Dir, "code-"+filepath.Base(name)+".json")
}

// writeCode lists the parts of the code's digest, so that a later change can be named.
func (s Store) writeCode() error {
	text, _ := json.MarshalIndent(s.Code, "", "  ") // strings cannot fail
	return atomicfile.WriteText(s.codePath(s.Code.Digest()), string(text)+"\n")
}

// NewWriter checks that the store can be written to. failed is called if a later write fails.
func (s Store) NewWriter(failed func()) (*records.Writer[Record], error) {
	if err := s.writeCode(); err != nil {
		return nil, err
	}
	return records.NewWriter(s.cells().Append, failed), nil
}
