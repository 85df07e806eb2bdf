package simulator

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"ersatz/builtins/store/atomicfile"
	"ersatz/builtins/store/digest"
	"ersatz/builtins/store/records"
)

// Format is the version of the records that this release writes. docs/simulators.md describes it.
const Format = 3

// A Run is the outcome of the program at one point.
type Run struct {
	records.Header
	ID      string    `json:"id"`
	Point   string    `json:"point"`
	Values  []float64 `json:"values,omitempty"`
	Spans   []Span    `json:"outputs,omitempty"` // the values' names, if only the run could tell them
	Failure string    `json:"failure,omitempty"`
	Cause   Cause     `json:"cause,omitempty"`
	Limit   float64   `json:"limit,omitempty"`  // the seconds that it had, if it passed them
	Folder  string    `json:"folder,omitempty"` // if that was kept; a relative path starts in the store
	Order   string    `json:"order,omitempty"`  // of the Slurm job that made it
	// Series names the runs that one script made in a row from the same files. They are taken to share all that
	// cannot be seen, so one of them can vouch for the rest.
	Series string `json:"series"`
	// Inputs is the digest of the files that stayed as they were during the run, and Wrote has the others.
	Inputs string            `json:"inputs"`
	Wrote  map[string]Change `json:"wrote,omitempty"`
	Named  map[string]Change `json:"named,omitempty"` // files that are named at this point alone
	Made   map[string]string `json:"made,omitempty"`  // stamps of files that runs have created in named folders
	records.Origin
}

// A Change is a file's digest before and after a run. That of a missing file is "".
type Change struct {
	Before string `json:"before"`
	After  string `json:"after"`
}

// A Check is what running a stored point again has shown.
type Check struct {
	records.Header
	Point    string    `json:"point"`
	Stored   []float64 `json:"stored"`
	Of       string    `json:"of"` // the series that had those values
	By       string    `json:"by"` // the series of the new run
	Agrees   bool      `json:"agrees"`
	IsRandom bool      `json:"random,omitempty"` // it agrees within the scatter of several new runs
}

// A store is the folder of one command's runs. Without a folder it keeps nothing.
type store struct{ dir string }

func (s Spec) store() store {
	if s.Folder == "" {
		return store{}
	}
	identity := digest.Set{"the command": fmt.Sprintf("%q %q", s.Args, s.Names)}
	if more := s.Handling(); more != "" {
		identity["its handling"] = more
	}
	return store{filepath.Join(s.Folder, identity.Digest())}
}

// Handling stands for all that decides a run's values beside the arguments, the names and the files. It is "" for a
// command that just takes numbers and prints numbers.
func (s Spec) Handling() string {
	var kinds []Kind
	if s.hasDeck() || slices.Contains(s.Kinds, Category) {
		kinds = s.Kinds
	}
	if !s.hasFolders() && kinds == nil {
		return ""
	}
	text, _ := json.Marshal([]any{kinds, s.Deck, s.Outputs, s.hasFolders()}) // it cannot fail
	return string(text)
}

// folderOf returns the path of a run's folder, or "" if that was not kept.
func (s Spec) folderOf(r *Run) string {
	if r.Folder == "" || filepath.IsAbs(r.Folder) {
		return r.Folder
	}
	return filepath.Join(s.store().dir, r.Folder)
}

func (s store) runs() records.Log[Run] {
	return records.Log[Run]{Dir: s.dir, Name: "runs", Format: Format}
}

func (s store) checks() records.Log[Check] {
	return records.Log[Check]{Dir: s.dir, Name: "checks", Format: Format}
}

func (s store) inputsPath(name string) string {
	return filepath.Join(s.dir, "inputs-"+filepath.Base(name)+".json")
}

// create makes the folder, with a file that tells a reader whose runs it holds.
func (s store) create(spec Spec) error {
	if s.dir == "" {
		return nil
	}
	text, _ := json.Marshal(map[string]any{ // strings and whole numbers cannot fail
		"args": spec.Args, "names": spec.Names, "kinds": spec.Kinds, "deck": spec.Deck, "outputs": spec.Outputs,
	})
	return atomicfile.WriteText(filepath.Join(s.dir, "command.json"), string(text)+"\n")
}

func (s store) writeInputs(inputs digest.Set) error {
	path := s.inputsPath(inputs.Digest())
	if _, err := os.Stat(path); err == nil {
		return nil
	}
	text, _ := json.MarshalIndent(inputs, "", "  ") // strings cannot fail
	return atomicfile.WriteText(path, string(text)+"\n")
}

// readInputs returns nil if the list is lost. Its runs then lack even the program, and so are stale.
func (s store) readInputs(name string) (inputs digest.Set) {
	text, err := os.ReadFile(s.inputsPath(name))
	if err != nil || json.Unmarshal(text, &inputs) != nil {
		return nil
	}
	return inputs
}

// load returns all that the store holds.
func (s store) load() (*history, error) {
	h := newHistory()
	if s.dir == "" {
		return h, nil
	}
	err := records.Log[format1Run]{Dir: s.dir, Name: "cells", Format: 1}.Read(func(old *format1Run) {
		r := old.migrate()
		h.inputs[r.Inputs] = old.Inputs
		h.add(r)
		h.format1Finished = max(h.format1Finished, r.Finished)
	})
	if err != nil {
		return nil, err
	}
	follow := s.runs().Follow()
	h.refresh = func() error {
		return follow(func(r *Run) {
			if _, known := h.inputs[r.Inputs]; !known {
				h.inputs[r.Inputs] = s.readInputs(r.Inputs)
			}
			if r.ID == "" || !h.known[r.ID] {
				h.add(r)
			}
		})
	}
	if err := h.refresh(); err != nil {
		return nil, err
	}
	return h, s.checks().Read(h.addCheck)
}

// A format1Run is a run in the shape of a sweep's cell. Its inputs lack folders, and files that were written
// while it ran.
type format1Run struct {
	records.Header
	Settings struct{ Point string }
	Rows     []map[string]float64 // one, with y1, y2, ...
	Inputs   digest.Set
	records.Origin
}

// Runs of format 1 form a series for each set of files. Those that were given 25000000 as 2.5e+07, which the
// program may have misread, are kept apart.
const (
	format1Series  = "format1-"
	exponentSeries = format1Series + "exponent-"
)

func (old *format1Run) migrate() *Run {
	r := &Run{Header: old.Header, Inputs: old.Inputs.Digest(), Origin: old.Origin}
	var coordinates []float64
	for word := range strings.FieldsSeq(old.Settings.Point) {
		x, err := strconv.ParseFloat(word, 64)
		if err != nil {
			return r
		}
		coordinates = append(coordinates, x)
	}
	r.Point = pointText(coordinates)
	r.Series = format1Series + r.Inputs
	if r.Point != old.Settings.Point {
		r.Series = exponentSeries + r.Inputs
	}
	for _, row := range old.Rows {
		for k := range len(row) {
			r.Values = append(r.Values, row[fmt.Sprint("y", k+1)])
		}
	}
	return r
}
