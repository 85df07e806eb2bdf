package source

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/version"
)

// A usage is what the header says in the words of one language.
type usage struct {
	call          []string // how the function is called
	input, output string   // the place of one, with %d for its index
	example       []string // lines of code, in which POINT stands for the inputs with commas between them
	continuation  string   // ends a line among those inputs
}

// caveated is a model that knows its errors. Those in the outputs' units may be missing.
type caveated interface {
	Caveats() (rmse, relative []float64, warnings []string)
}

func (m Model) isSingle() bool {
	p, ok := m.Model.(interface{ SinglePrecision() bool })
	return ok && p.SinglePrecision()
}

// describe writes the header. Its first lines, where some programs look for settings, hold none of the user's text.
func (m Model) describe(ctx context.Context, out *page, s signature) error {
	u := out.language.usage(s)
	out.comment(fmt.Sprintf("The function %s is a model exported by Ersatz %s.", s.name, version.String()))
	out.comment("")
	for _, line := range u.call {
		out.comment(line)
	}
	out.comment("If an input is NaN, so is every output.")
	if m.isSingle() {
		out.comment("Ersatz runs this network in single precision, and this file in double: some 6 digits agree.")
	}
	heading := func(text string) {
		out.comment("")
		out.comment(text)
	}
	heading("Inputs, in this order:")
	m.describeInputs(out, u, s.inputs)

	var rmse, relative []float64
	var warnings []string
	if c, ok := m.Model.(caveated); ok {
		rmse, relative, warnings = c.Caveats()
	}
	heading("Outputs:")
	for k, label := range labels(u.output, out.language.base, s.outputs, m.Outputs) {
		switch {
		case rmse != nil:
			label += fmt.Sprintf("estimated error (RMSE) %.3g, or %.2g of its size", rmse[k], relative[k])
		case relative != nil:
			label += fmt.Sprintf("estimated error %.2g of its size", relative[k])
		}
		out.comment("  " + label)
	}
	if len(warnings) > 0 {
		heading("Warnings:")
	}
	for _, warning := range warnings {
		out.comment("  " + warning)
	}
	heading("Example:")
	return m.describeExample(ctx, out, u, s.inputs)
}

// labels returns the place and the name of each input or output, padded to one width.
func labels(format string, base, count int, names []string) []string {
	const widest = 40 // one long name should not push all lines aside
	texts, width := make([]string, count), 0
	for j := range texts {
		texts[j] = strings.Replace(format, "%d", strconv.Itoa(j+base), 1)
		if len(names) > 0 {
			texts[j] += `  "` + inert(names[j]) + `"`
		}
		width = min(max(width, utf8.RuneCountInString(texts[j])), widest)
	}
	for j, text := range texts {
		texts[j] = fmt.Sprintf("%-*s  ", width, text)
	}
	return texts
}

func (m Model) describeInputs(out *page, u usage, count int) {
	for j, label := range labels(u.input, out.language.base, count, m.Inputs) {
		if len(m.Domain) == 0 || !dist.IsCategory(m.Domain[j]) {
			out.comment("  " + label + m.extent(j))
			continue
		}
		out.comment("  " + label + "a category, given as one of these numbers:")
		for position, name := range m.Domain[j].Spec().Labels {
			out.comment(fmt.Sprintf(`      %d  "%s"`, position, name))
		}
	}
}

// extent says which values an input that is no category takes.
func (m Model) extent(j int) string {
	var facts []string
	if len(m.Domain) > 0 {
		spec := m.Domain[j].Spec()
		low, high := m.Domain[j].Support()
		switch {
		case spec.Kind == "integer":
			facts = append(facts, fmt.Sprintf("a whole number from %.0f to %.0f", low, high))
		case math.IsInf(high-low, 0):
			facts = append(facts, fmt.Sprintf("%s with the parameters %.6g", spec.Kind, spec.Parameters))
		default:
			facts = append(facts, fmt.Sprintf("from %.6g to %.6g", low, high))
		}
	}
	if len(m.Ranges) > 0 {
		low, high := m.Ranges[j].Support()
		facts = append(facts, fmt.Sprintf("the runs span %.6g to %.6g", low, high))
	}
	return strings.Join(facts, "; ")
}

// typical returns a value in the middle of an input's range, with few digits.
func (m Model) typical(j int) float64 {
	in := dist.Marginal(dist.Uniform{Low: 0, High: 1})
	switch {
	case len(m.Domain) > 0 && dist.Count(m.Domain[j]) > 0:
		return m.Domain[j].Quantile(0.5)
	case len(m.Ranges) > 0:
		in = m.Ranges[j]
	case len(m.Domain) > 0:
		in = m.Domain[j]
	}
	const allDigits = 17
	for digits := 2; digits < allDigits; digits++ {
		short, _ := strconv.ParseFloat(strconv.FormatFloat(in.Quantile(0.6), 'g', digits, 64), 64)
		if in.Quantile(0.55) <= short && short <= in.Quantile(0.65) { // off the centre, where many terms vanish
			return short
		}
	}
	return in.Quantile(0.6)
}

func (m Model) describeExample(ctx context.Context, out *page, u usage, inputs int) error {
	const shown = 4 // outputs
	point, texts := make([]float64, inputs), make([]string, inputs)
	for j := range point {
		point[j] = m.typical(j)
		texts[j] = out.language.numbers.spell(point[j])
	}
	Y, err := m.Eval(ctx, mat.NewDense(1, inputs, point))
	if err != nil {
		return err
	}
	list := strings.Join(fill(texts, ", "), ","+u.continuation+"\n    ")
	for line := range strings.SplitSeq(strings.Replace(strings.Join(u.example, "\n"), "POINT", list, 1), "\n") {
		out.raw("%s   %s", out.language.comment, line)
	}
	digits := 10
	if m.isSingle() {
		digits = 5
	}
	values := Y.RawRowView(0)
	var expected []string
	for _, y := range values[:min(len(values), shown)] {
		expected = append(expected, strconv.FormatFloat(y, 'g', digits, 64))
	}
	if len(values) > shown {
		expected = append(expected, "and so on")
	}
	out.comment("gives " + strings.Join(expected, ", "))
	out.raw("")
	return nil
}
