// Package source exports a model as one file of C, Python, MATLAB, Fortran or JavaScript that needs nothing else.
//
// A program (program.go) holds the tables of numbers and a function for each part of the model. Its statements are
// loops over the elements at one point (loops.go), or operations on arrays of points (arrays.go). A language only says
// how those are spelt. The user's text goes nowhere but into the comments of the header.
package source

import (
	"context"
	"math/rand/v2"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
)

// A Model is a model with what its header says of it. Any of that may be missing.
type Model struct {
	model.Model
	Inputs, Outputs []string
	Domain          dist.Joint
	Ranges          dist.Joint // of the samples
	Column          bool       // one output has the shape (m, 1)
}

// A language is how a program is spelt. In its code, @ marks the names that the whole file sees.
type language struct {
	comment      string // starts one
	continuation string // ends a line whose statement goes on
	indent       string
	base         int // the index of an array's first element

	numbers   numerals
	functions map[ops.Op]string // formats of the operations on elements that are no operators
	dot       string            // comes before the operators * and /
	tables    string            // comes before the name of a table
	helpers   []helper

	// name returns that of the function, given the file's without its extension.
	name func(stem string) (string, error)
	// function writes one that computes a result.
	function func(p *program, name string, result *ops.Node) *page
	// usage says how the function is called.
	usage func(s signature) usage
	// file writes all that follows the header, and returns what stands for @.
	file func(out *page, p *program, s signature) (prefix string)
}

// A helper is a function that a file has only if it calls it.
type helper struct{ name, code string }

// A signature is what the caller of the function sees.
type signature struct {
	name            string
	inputs, outputs int
	column          bool
}

var languages = map[string]*language{".c": c, ".py": python, ".m": matlab, ".f90": fortran, ".js": javaScript}

// Knows reports whether an extension, in lower case, is that of a language.
func Knows(extension string) bool { return languages[extension] != nil }

// Encode returns a model's source code. The path gives its language, which must be known, and its name.
func Encode(ctx context.Context, path string, m Model) (string, error) {
	extension := filepath.Ext(path)
	l := languages[strings.ToLower(extension)]
	name, err := l.name(strings.TrimSuffix(filepath.Base(path), extension))
	if err != nil {
		return "", err
	}
	s := signature{name: name, column: m.Column}
	s.inputs, s.outputs = m.Dims()
	p, err := compile(ctx, l, m.operations())
	if err != nil {
		return "", err
	}
	head, code := &page{language: l}, &page{language: l}
	if err := m.describe(ctx, head, s); err != nil {
		return "", err
	}
	prefix := l.file(code, p, s)
	return head.String() + strings.ReplaceAll(code.String(), "@", prefix), ctx.Err()
}

// operations returns the model's export: its fused one, if the plain one strays from it among the samples. That happens
// to a polynomial whose samples fill only a part of its domain, which it cannot know itself.
func (m Model) operations() *ops.Node {
	inputs, _ := m.Dims()
	plain := m.Export(ops.Input(inputs))
	exporter, hasFused := m.Model.(model.FusedExporter)
	if !hasFused || len(m.Ranges) == 0 {
		return plain
	}
	X, rng := mat.NewDense(model.Probes, inputs, nil), rand.New(rand.NewPCG(1, 1))
	X.Apply(func(_, j int, _ float64) float64 { return m.Ranges[j].Quantile(rng.Float64()) }, X)
	if model.Strays(plain, m.Model, X) {
		return exporter.ExportFused(ops.Input(inputs))
	}
	return plain
}
