package optimize

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/bounds"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/optimize"
	"ersatz/builtins/table"
)

// A minimum is what minimize returns.
type minimum struct {
	question *question
	*optimize.Result
	prediction *model.Prediction // of a model that has a distribution
	warnings   []string
}

// pointsTable returns some points, with names for the inputs and categories.
func (m minimum) pointsTable(points ...[]float64) *table.Table {
	return bind.Must(bounds.Table(costly.Matrix(points), m.question.Domain, m.question.about.InputNames))
}

// place describes the point.
func (m minimum) place() string {
	const shown = 12
	var parts []string
	for _, column := range m.pointsTable(m.X).Columns[:min(len(m.X), shown)] {
		cell := column.Cell(0)
		if x, isFloat := cell.(float64); isFloat {
			cell = fmt.Sprintf("%.6g", x)
		}
		parts = append(parts, fmt.Sprintf("%s=%v", column.Name, cell))
	}
	if len(m.X) > shown {
		parts = append(parts, "...")
	}
	return table.Printable(strings.Join(parts, ", "))
}

func (m minimum) String() string {
	kind := "minimum"
	if m.question.Maximize {
		kind = "maximum"
	}
	if !m.Feasible {
		return fmt.Sprintf("%s(no feasible point in %d calls)", kind, m.Calls)
	}
	value := fmt.Sprintf("%.8g", m.Value)
	if m.prediction != nil {
		value += fmt.Sprintf(" ± %.2g", m.figure(m.prediction.Std))
	}
	return fmt.Sprintf("%s(%s at %s; %d calls)", kind, value, m.place(), m.Calls)
}

// figure returns the objective's element of a prediction.
func (m minimum) figure(of *mat.Dense) float64 { return of.At(0, max(m.question.Output, 0)) }

func (m minimum) point() any {
	dict := starlark.NewDict(len(m.X))
	for _, column := range m.pointsTable(m.X).Columns {
		bind.Check(dict.SetKey(starlark.String(column.Name), bind.ToValue(column.Cell(0))))
	}
	return dict
}

func (m minimum) runs() any {
	if m.Runs == nil {
		return nil
	}
	var points [][]float64
	value := &table.Column{Name: "value", DType: array.Double}
	excess := &table.Column{Name: "excess", DType: array.Double}
	for _, r := range m.Runs {
		points, value.Numbers = append(points, r.X), append(value.Numbers, r.Value)
		if len(r.Excess) > 0 {
			excess.Numbers = append(excess.Numbers, slices.Max(r.Excess))
		}
	}
	t := m.pointsTable(points...)
	added := []*table.Column{value}
	if excess.Numbers != nil {
		added = append(added, excess)
	}
	for _, column := range added {
		column.Name = t.FreeName(column.Name)
	}
	return bind.Must(t.Assign(added...))
}

// feasibleAttr declares an attribute that is None unless a feasible point was found.
func feasibleAttr(name, doc string, get func(m minimum) any) bind.Attr {
	return bind.NewAttr(name, doc, func(m minimum) any {
		if !m.Feasible {
			return nil
		}
		return get(m)
	})
}

// predictionAttr declares one that is also None unless f is a model with a distribution.
func predictionAttr(name, doc string, get func(p *model.Prediction) *mat.Dense) bind.Attr {
	return feasibleAttr(name, doc, func(m minimum) any {
		if m.prediction == nil {
			return nil
		}
		return m.figure(get(m.prediction))
	})
}

func minimumType() *bind.Type {
	return bind.NewType("minimum", "The best point that minimize has found.", minimum.String, []bind.Attr{
		feasibleAttr("x", "The point, as an array.", func(m minimum) any { return slices.Clone(m.X) }),
		feasibleAttr("point", "The same as a dict, with the names of inputs and categories.", minimum.point),
		feasibleAttr("value", "What f gave there.", func(m minimum) any { return m.Value }),
		predictionAttr("std", "The standard deviation of a model's error there, or None.",
			func(p *model.Prediction) *mat.Dense { return p.Std }),
		predictionAttr("low", "The lower end of its 95% interval.",
			func(p *model.Prediction) *mat.Dense { return p.Low }),
		predictionAttr("high", "The upper end.", func(p *model.Prediction) *mat.Dense { return p.High }),
		bind.NewAttr("feasible", "Whether any point met the constraints.", func(m minimum) any { return m.Feasible }),
		bind.NewAttr("calls", "The number of points at which f was called.", func(m minimum) any { return m.Calls }),
		bind.NewAttr("runs", "With a budget, a table of the runs: the inputs, the value, and the greatest excess over "+
			"a constraint.", minimum.runs),
		bind.NewAttr("warnings", "Sentences on what the result cannot tell.",
			func(m minimum) any { return append([]string{}, m.warnings...) }),
	})
}

// assess says what stands against the result.
func (m *minimum) assess(c *bind.Call) {
	q := m.question
	if failed := m.failedRuns(); failed > 0 {
		m.warn("%d of the %d runs failed, and the search kept away from them.", failed, len(m.Runs))
	}
	if !m.Feasible {
		m.warn("No point was found that meets the constraints. The nearest is %s, where %s.", m.place(), m.breach())
		return
	}
	if m.Starved {
		m.warn("%d runs are too few to tell where the optimum lies. This is only the best of them.", len(m.Runs))
	}
	const touching = -1e-3
	if q.avoidsFailures && m.Excess[len(m.Excess)-1] > touching {
		m.warn("This is at the edge of where the model's runs have failed. More runs there may allow a better one.")
	}
	if q.predict == nil {
		return
	}
	m.prediction = bind.Must(q.predict(c.ReleaseLock(), costly.Matrix([][]float64{m.X}), 0.95, false))
	c.AcquireLock()
	if m.prediction.Outside[0] {
		m.warn("The model's runs do not support this point, so its value is a guess. Run the simulator there.")
	}
	for _, l := range q.limits {
		low, high := m.prediction.Low.At(0, l.Output), m.prediction.High.At(0, l.Output)
		const rounding = 1e-6
		slack := rounding * math.Abs(m.prediction.Mean.At(0, l.Output))
		if !c.Has("confidence") && (low < l.Low-slack || high > l.High+slack) {
			m.warn("The model puts %s from %.4g to %.4g here, so it may break its limit. A confidence of 0.95 leaves "+
				"a margin.", q.about.OutputName(l.Output), low, high)
		}
	}
}

func (m *minimum) warn(format string, args ...any) {
	m.warnings = append(m.warnings, fmt.Sprintf(format, args...))
}

func (m minimum) failedRuns() (count int) {
	for _, r := range m.Runs {
		if math.IsNaN(r.Value) {
			count++
		}
	}
	return count
}

// breach says which constraints the point breaks.
func (m minimum) breach() string {
	var names, parts []string
	for _, l := range m.question.limits {
		for _, end := range []float64{l.Low, l.High} {
			if !math.IsInf(end, 0) {
				names = append(names, fmt.Sprintf("%s is beyond %g", m.question.about.OutputName(l.Output), end))
			}
		}
	}
	own := len(m.Excess) - m.question.SupportValues()
	for k, excess := range m.Excess[:own] {
		name := fmt.Sprintf("constraint %d is above 0", k-len(names))
		if k < len(names) {
			name = names[k]
		}
		if excess > 0 {
			parts = append(parts, fmt.Sprintf("%s by %.3g", name, excess))
		}
	}
	if slices.ContainsFunc(m.Excess[own:], func(excess float64) bool { return excess > 0 }) {
		parts = append(parts, "the model has no good runs like it")
	}
	return strings.Join(parts, " and ")
}
