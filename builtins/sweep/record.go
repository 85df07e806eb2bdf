// Package sweep keeps the results of a grid of experiments on disk, and hands the missing ones to Slurm.
// docs/sweeps.md describes the format.
package sweep

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"ersatz/builtins/simulator"
	"ersatz/builtins/store/digest"
	"ersatz/builtins/store/records"
	"ersatz/builtins/table"
)

// Format is the version of the records that this release writes.
const Format = 2

// A Row is named cells, in order. In JSON it is an object in which a float always has a point or an
// exponent, NaN is null, and an infinity is {"float": "inf"} or {"float": "-inf"}.
type Row []table.Field

// A Cell is one trial of one combination of settings.
type Cell struct {
	Settings Row `json:"settings"`
	Trial    int `json:"trial"`
}

// Key identifies the cell, whatever the order of its settings. 1 and 1.0 are the same setting.
func (c Cell) Key() string {
	parts := make([]string, len(c.Settings))
	for i, f := range c.Settings {
		text := table.Text(f.Cell)
		if x, ok := f.Cell.(float64); ok && x == math.Trunc(x) && math.Abs(x) <= 1<<53 {
			text = strconv.Itoa(int(x))
		} else if _, ok := f.Cell.(string); ok {
			text = strconv.Quote(text)
		}
		parts[i] = strconv.Quote(f.Name) + "=" + text
	}
	slices.Sort(parts)
	return strings.Join(parts, ",") + "#" + strconv.Itoa(c.Trial)
}

// Seed returns the cell's seed, which depends on its key alone.
func (c Cell) Seed() int {
	sum := sha256.Sum256([]byte(c.Key()))
	return int(binary.BigEndian.Uint32(sum[:]) >> 1)
}

func (c Cell) String() string {
	var b strings.Builder
	for _, f := range c.Settings {
		fmt.Fprintf(&b, "%s=%s, ", f.Name, table.Text(f.Cell))
	}
	return fmt.Sprintf("%strial %d", &b, c.Trial)
}

// A Record is the outcome of a cell.
type Record struct {
	records.Header
	Cell
	Seed    int    `json:"seed"`
	Rows    []Row  `json:"rows"`
	Failure string `json:"failure,omitempty"`
	// Code is the digest of all that the function depends on. Values are those of the settings that are
	// more than their labels, and Inputs those of the files that it read.
	Code       string              `json:"code"`
	Values     digest.Set          `json:"values,omitempty"`
	Inputs     digest.Set          `json:"inputs,omitempty"`
	Simulators []simulator.Witness `json:"simulators,omitempty"` // one for each command that it called
	records.Origin
}

// MarshalJSON implements json.Marshaler.
func (r Row) MarshalJSON() ([]byte, error) {
	out := []byte{'{'}
	for i, f := range r {
		if i > 0 {
			out = append(out, ',')
		}
		name, _ := json.Marshal(f.Name) // strings, whole numbers and truth values cannot fail
		value, _ := json.Marshal(f.Cell)
		if x, ok := f.Cell.(float64); ok {
			switch {
			case math.IsNaN(x):
				value = []byte("null")
			case math.IsInf(x, 1):
				value = []byte(`{"float":"inf"}`)
			case math.IsInf(x, -1):
				value = []byte(`{"float":"-inf"}`)
			case !bytes.ContainsAny(value, ".e"):
				value = append(value, ".0"...)
			}
		}
		out = append(append(append(out, name...), ':'), value...)
	}
	return append(out, '}'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (r *Row) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return errors.New("a row must be an object")
	}
	for *r = nil; decoder.More(); {
		name, err := decoder.Token()
		var cell any
		if err == nil {
			err = decoder.Decode(&cell)
		}
		switch value := cell.(type) {
		case json.Number:
			cell, err = strconv.Atoi(string(value))
			if err != nil {
				cell, err = value.Float64()
			}
		case map[string]any:
			cell, err = strconv.ParseFloat(fmt.Sprint(value["float"]), 64)
		case []any:
			err = errors.New("a cell cannot be a list")
		}
		if err != nil {
			return err
		}
		*r = append(*r, table.Field{Name: fmt.Sprint(name), Cell: cell})
	}
	return nil
}

// Table returns a row for each row of each record, after its settings and its trial. Failures get a row
// and a column of their own.
func Table(cells []*Record) *table.Table {
	var rows, failures [][]table.Field
	for _, r := range cells {
		head := append(slices.Clone(r.Settings), table.Field{Name: "trial", Cell: r.Trial})
		for _, row := range r.Rows {
			rows = append(rows, slices.Concat(head, row))
		}
		if r.Failure != "" {
			failures = append(failures, append(head, table.Field{Name: "failure", Cell: r.Failure}))
		}
	}
	return table.FromRows(append(rows, failures...))
}
