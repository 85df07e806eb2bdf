package region

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
	"ersatz/builtins/num/transform"
)

// A Relation says that one input follows from others, but for some scatter.
type Relation struct {
	Input   int     `json:"input"`
	From    []int   `json:"from"`
	Scatter float64 `json:"scatter"` // the root mean square of what is left, over the input's standard deviation
	Widest  float64 `json:"widest"`  // the most that is left in any run, in the input's units

	model model.Model // from all the inputs to this one
}

// closeScatter is the scatter of a relation, in standard deviations, below which neither chance nor a design made it.
const closeScatter = 0.3

// Tied reports whether the others fix the input, up to the digits that people keep in a table.
func (r *Relation) Tied() bool { return r.Scatter < 1e-3 }

// findRelations takes the inputs from the last to the first, as derived columns come last, and tries each as a function
// of those that are still free.
func (r *Region) findRelations(ctx context.Context) error {
	const mostRows, mostRelations, fewInputs = 500, 24, 12
	var free []int
	for j, in := range r.Inputs {
		if in.Levels > 1 {
			free = append(free, j)
		}
	}
	if len(r.Apart) > 0 { // in a star of runs, one input's move "predicts" that the others stay
		free = slices.DeleteFunc(free, func(j int) bool { return r.isApart(j) && !r.Inputs[j].Indicator })
	}
	X := model.Take(r.Points, sample.Subset(r.Points.RawMatrix().Rows, mostRows))
	suspects := slices.Clone(free)
	if len(free) > fewInputs {
		suspects = correlated(X, free)
	}
	designed := r.designed() // Sobol sequences have patterns that pass for loose relations
	for _, j := range slices.Backward(suspects) {
		others := slices.DeleteFunc(slices.Clone(free), func(i int) bool { return i == j })
		if len(others) == 0 || len(r.Relations) == mostRelations {
			break
		}
		if r.Inputs[j].Indicator || dist.IsCategory(r.Domain[j]) {
			continue
		}
		relation, err := r.relate(ctx, oneRowPerValue(X, j), j, others)
		if err != nil {
			return err
		}
		if relation != nil && (relation.Scatter < closeScatter || !designed) {
			r.Relations = slices.Insert(r.Relations, 0, relation)
			free = others
		}
	}
	return nil
}

func (r *Region) isApart(j int) bool {
	return slices.ContainsFunc(r.Apart, func(pair [2]int) bool { return pair[0] == j || pair[1] == j })
}

// correlated returns those of many inputs that are clearly correlated with another. Only they are worth a search.
func correlated(X *mat.Dense, inputs []int) (suspects []int) {
	var correlations mat.SymDense
	stat.CorrelationMatrix(&correlations, X, nil)
	least := 4.5 / math.Sqrt(float64(X.RawMatrix().Rows))
	for _, j := range inputs {
		if slices.ContainsFunc(inputs, func(i int) bool { return i != j && math.Abs(correlations.At(i, j)) > least }) {
			suspects = append(suspects, j)
		}
	}
	return suspects
}

// oneRowPerValue drops the rows that repeat a value of input j, unless it has few. Repeats would pass for evidence.
func oneRowPerValue(X *mat.Dense, j int) *mat.Dense {
	const fewest = 10
	var rows []int
	seen := map[float64]bool{}
	for i, x := range mat.Col(nil, j, X) {
		if !seen[x] {
			seen[x] = true
			rows = append(rows, i)
		}
	}
	if len(rows) < fewest {
		return X
	}
	return model.Take(X, rows)
}

// relate returns input j as a polynomial in others or in their logarithms, or nil if neither explains enough of it.
func (r *Region) relate(ctx context.Context, X *mat.Dense, j int, others []int) (best *Relation, err error) {
	const mostScatter, natsPerTerm = 0.9, 6
	x := mat.Col(nil, j, X)
	for _, logarithmic := range []bool{false, true} {
		if slices.Min(x) == slices.Max(x) || logarithmic && (r.Inputs[j].Least <= 0 || best != nil && best.Tied()) {
			continue
		}
		m, p, err := r.regress(ctx, X, j, others, logarithmic)
		if err != nil {
			return nil, err
		}
		relation := &Relation{Input: j, From: model.Pick(others, inputsOf(p)), model: m}
		residuals, err := relation.residuals(ctx, X)
		if err != nil {
			return nil, err
		}
		freedom := float64(max(1, len(x)-p.Len()))
		relation.Scatter = floats.Norm(residuals, 2) / math.Sqrt(freedom) / stat.StdDev(x, nil)
		evidence := -freedom * math.Log(relation.Scatter)
		if relation.Scatter < mostScatter && evidence > natsPerTerm*float64(p.Len()) &&
			(best == nil || relation.Scatter < best.Scatter/2) {
			best = relation
		}
	}
	if best == nil {
		return nil, nil
	}
	residuals, err := best.residuals(ctx, r.Points)
	best.Widest = floats.Norm(residuals, math.Inf(1))
	return best, err
}

func (r *Region) regress(
	ctx context.Context, X *mat.Dense, j int, others []int, logarithmic bool,
) (model.Model, *poly.Polynomial, error) {
	columnOf := func(j int) transform.Column {
		in := r.Inputs[j]
		if logarithmic && in.Least > 0 {
			return transform.ColumnOf(j, dist.LogUniform{Low: in.Least, High: in.Greatest})
		}
		return transform.Column{Input: j, Map: coord.Between(in.Least, in.Greatest)}
	}
	scaling := &transform.Scaling{Inputs: len(r.Inputs)}
	for _, i := range others {
		scaling.Columns = append(scaling.Columns, columnOf(i))
	}
	link := &transform.Link{Outputs: 1, Map: columnOf(j).Map}
	basis, err := poly.NewBasis(poly.Set{Inputs: len(others)}, nil, "")
	if err != nil {
		return nil, nil, err
	}
	p, err := poly.Adapt(ctx, scaling.Apply(X), link.Invert(model.Column(mat.Col(nil, j, X))), basis)
	return &model.Pipeline{Input: scaling, Model: p, Output: link}, p, err
}

// inputsOf returns the inputs that have more than a trace of a polynomial's variance.
func inputsOf(p *poly.Polynomial) (inputs []int) {
	const trace = 1e-6
	shares := make([]float64, p.Inputs)
	for t, nu := range p.Terms {
		for _, f := range nu {
			shares[f.Input] += math.Pow(p.Coefficients.At(t, 0), 2)
		}
	}
	for j, share := range shares {
		if share > trace*slices.Max(shares) {
			inputs = append(inputs, j)
		}
	}
	return inputs
}

// residuals returns how far the input lies above what the others give, at each row of X.
func (r *Relation) residuals(ctx context.Context, X *mat.Dense) ([]float64, error) {
	Y, err := r.model.Eval(ctx, X)
	if err != nil {
		return nil, err
	}
	x := mat.Col(nil, r.Input, X)
	floats.Sub(x, Y.RawMatrix().Data)
	return x, nil
}

// follow sets a relation's input at the rows of X. Each u picks the scatter of a run with a like expected value, as
// the scatter may vary.
func (r *Region) follow(ctx context.Context, relation *Relation, X *mat.Dense, u []float64) error {
	j := relation.Input
	residuals, err := relation.residuals(ctx, r.Points)
	if err != nil {
		return err
	}
	type run struct{ expected, residual float64 }
	runs := make([]run, len(residuals))
	for i, residual := range residuals {
		runs[i] = run{r.Points.At(i, j) - residual, residual}
	}
	byExpected := func(a, b run) int { return cmp.Compare(a.expected, b.expected) }
	slices.SortStableFunc(runs, byExpected)
	Y, err := relation.model.Eval(ctx, X)
	if err != nil {
		return err
	}
	window := min(len(runs), max(20, len(runs)/4))
	low, high := r.Domain[j].Support()
	for i, expected := range Y.RawMatrix().Data {
		at, _ := slices.BinarySearchFunc(runs, run{expected: expected}, byExpected)
		first := max(0, min(at-window/2, len(runs)-window))
		x := expected + runs[first+min(window-1, int(u[i]*float64(window)))].residual
		if !relation.Tied() || r.Domain[j].Coordinate().Log && x <= 0 { // bounds would break a tie
			x = max(low, min(x, high))
		}
		if dist.Count(r.Domain[j]) > 0 {
			x = math.Round(x)
		}
		X.Set(i, j, x)
	}
	return nil
}
