// Package report writes one HTML file on a model, for a reader who has only a browser.
//
// The words, the tables and the bars are written here. The charts are drawn by page.js, from data and from the model as
// a function. Users' text reaches the page only through html/template, and the script sets it only as text.
package report

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"sync"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/region"
	"ersatz/builtins/version"
)

// Limits on what a report shows. docs/report.md lists them.
const (
	mostSeparate    = 8         // more outputs than this are a curve, unless each was fitted alone
	mostDetailed    = 12        // outputs with charts of their own
	mostOutputs     = 500       // in the profiler, and in a curve
	mostInputs      = 500       // of a model with a profiler
	mostCurves      = 24        // inputs with a response curve
	mostBars        = 12        // inputs in a chart of importances
	mostSources     = 64        // separate variances behind a band
	mostNumbers     = 1_000_000 // in a model with a profiler; each takes about 20 bytes
	mostPoints      = 1500      // in a chart of held-out runs
	mostNamedPoints = 20        // runs that are listed under such a chart
)

// A Subject is a model and what is known of it.
type Subject struct {
	Model           model.Model
	Inputs, Outputs []string // either may be nil
	Domain          dist.Joint
	Region          *region.Region // may be nil
	// Widths and Importances may fail, and the report then says why.
	Widths      func(ctx context.Context, level float64) (*region.Widths, error)
	Importances func(ctx context.Context) (*Importances, error)
}

func (s *Subject) inputName(j int) string {
	if s.Inputs != nil {
		return s.Inputs[j]
	}
	return fmt.Sprint("input ", j)
}

func (s *Subject) outputName(k int) string {
	if s.Outputs != nil {
		return s.Outputs[k]
	}
	if s.outputs() == 1 {
		return "the output"
	}
	return fmt.Sprint("output ", k)
}

func (s *Subject) outputs() int {
	_, outputs := s.Model.Dims()
	return outputs
}

// surrogate returns the model if fit has assessed it, and otherwise nil.
func (s *Subject) surrogate() *fit.Surrogate {
	if m, ok := s.Model.(*fit.Surrogate); ok && m.Reports != nil {
		return m
	}
	return nil
}

// isCurve reports whether the outputs are shown together, in their order.
func (s *Subject) isCurve() bool {
	if m := s.surrogate(); m != nil {
		return m.Reduced != nil
	}
	return s.outputs() > mostSeparate
}

// A Page is a report that is ready to be written. Its fields are for the template.
type Page struct {
	Verdict    verdict
	Profiler   profiler
	HeldOut    heldOut
	Importance importance
	Version    string
}

// New works out the report on a model.
func New(ctx context.Context, s Subject) (*Page, error) {
	detailed := s.detailed()
	p := &Page{Verdict: s.verdict(detailed), HeldOut: s.heldOut(detailed), Version: version.String()}
	var ranking []int
	p.Importance, ranking = s.importance(ctx, detailed)
	var err error
	p.Profiler, err = s.profiler(ctx, ranking)
	if err != nil {
		return nil, err
	}
	return p, ctx.Err()
}

//go:embed page.html page.css charts.js page.js
var assets embed.FS

func asset(name string) string {
	text, err := assets.ReadFile(name)
	if err != nil {
		panic(err) // it is embedded
	}
	return string(text)
}

var pageTemplate = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Parse(asset("page.html")))
})

// Write writes the page. Its policy lets the browser fetch nothing, and run no script but this one.
func (p *Page) Write(w io.Writer) error {
	script := "\"use strict\";\n" + asset("charts.js") + asset("page.js") + "\nstart(" + p.Profiler.function + ");\n"
	hash := sha256.Sum256([]byte(script))
	return pageTemplate().Execute(w, map[string]any{
		"Page":       p,
		"Style":      template.CSS(asset("page.css")),
		"Script":     template.JS(script),
		"ScriptHash": base64.StdEncoding.EncodeToString(hash[:]),
		"Data":       map[string]any{"profiler": p.Profiler.Data, "heldOut": p.HeldOut.Charts},
	})
}
