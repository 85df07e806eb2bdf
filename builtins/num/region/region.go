// Package region describes where a model of some runs will be used, and what those runs cannot tell there.
//
// Real runs seldom fill a box at random. They lie on grids, vary one input at a time, or have inputs that follow
// others. A Region finds that structure from the points alone.
package region

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// A Region is a distribution of points that the runs stand for.
type Region struct {
	Domain    dist.Joint   `json:"domain"`
	Copula    *dist.Copula `json:"correlation,omitempty"` // nil unless one was given
	Inputs    []Input      `json:"inputs"`
	Relations []*Relation  `json:"relations,omitempty"` // each depends on free inputs, or on those of earlier ones
	// Apart lists the pairs of inputs that no run moves together from their Base.
	Apart  [][2]int   `json:"apart,omitempty"`
	Points *mat.Dense `json:"-"` // of the runs, or of a share if they are very many
}

// An Input is what the runs show of one input.
type Input struct {
	Declared bool    `json:"declared,omitempty"` // its distribution was given, and not guessed
	Least    float64 `json:"least"`
	Greatest float64 `json:"greatest"`
	Base     float64 `json:"base"`   // its commonest value
	Levels   int     `json:"levels"` // how many values it has
	// Indicator marks an undeclared input that is 0 or 1, as the columns that stand for a category are.
	Indicator bool `json:"indicator,omitempty"`
}

// mostValues bounds the numbers in Points, and so the size of a saved model.
const mostValues = 1 << 18

// Survey returns the region of the rows of X. declared says which marginals of the domain were given; nil means none.
func Survey(ctx context.Context, X *mat.Dense, domain dist.Joint, declared []bool) (*Region, error) {
	rows, d := X.Dims()
	r := &Region{Domain: domain, Points: model.Take(X, sample.Subset(rows, mostPoints(d)))}
	for j := range d {
		r.Inputs = append(r.Inputs, describe(mat.Col(nil, j, X), declared != nil && declared[j]))
	}
	r.Apart = r.pairsApart(X)
	return r, r.findRelations(ctx)
}

func describe(x []float64, declared bool) Input {
	const fewestPerState = 3
	slices.Sort(x)
	in := Input{Declared: declared, Least: x[0], Greatest: x[len(x)-1]}
	most, fewest := 0, len(x)
	for first := 0; first < len(x); {
		count := 1
		for first+count < len(x) && x[first+count] == x[first] {
			count++
		}
		if count > most {
			in.Base, most = x[first], count
		}
		fewest = min(fewest, count)
		in.Levels++
		first += count
	}
	in.Indicator = !declared && in.Levels == 2 && in.Least == 0 && in.Greatest == 1 && fewest >= fewestPerState
	return in
}

// continuous reports whether input j varies, and has values between those of the runs.
func (r *Region) continuous(j int) bool {
	in := r.Inputs[j]
	if count := dist.Count(r.Domain[j]); count > 0 {
		return in.Levels > 1 && in.Levels < count && !dist.IsCategory(r.Domain[j])
	}
	return in.Levels > 1 && !in.Indicator
}

// pairsApart returns the pairs of inputs of which one or the other is at its base in every run.
func (r *Region) pairsApart(X *mat.Dense) (pairs [][2]int) {
	const mostPairs = 5000
	rows, d := X.Dims()
	for j := range d {
		for i := range j {
			if r.Inputs[i].Levels < 2 || r.Inputs[j].Levels < 2 || r.Inputs[i].Indicator && r.Inputs[j].Indicator {
				continue
			}
			row := 0
			for row < rows && (X.At(row, i) == r.Inputs[i].Base || X.At(row, j) == r.Inputs[j].Base) {
				row++
			}
			if row == rows && len(pairs) < mostPairs {
				pairs = append(pairs, [2]int{i, j})
			}
		}
	}
	return pairs
}

// Span returns the interval of input j that the runs support. Random runs stop a little short of their bounds.
func (r *Region) Span(j int) (low, high float64) {
	const margin = 0.05
	in := r.Inputs[j]
	low, high = r.Domain[j].Support()
	reach := (in.Greatest - in.Least) * max(margin, 3/float64(in.Levels))
	if r.onLevels(j) {
		reach = (in.Greatest - in.Least) * margin
	}
	return min(in.Least, max(low, in.Least-reach)), max(in.Greatest, min(high, in.Greatest+reach))
}

// onLevels reports whether the runs have only a few values of input j, which were then chosen and not drawn.
func (r *Region) onLevels(j int) bool {
	const few = 10
	levels := r.Inputs[j].Levels
	return levels <= few && (2*levels <= r.Points.RawMatrix().Rows || len(r.Apart) > 0)
}

// Dims returns how many coordinates Place takes for a point: one for each input, and one that picks a run.
func (r *Region) Dims() int { return len(r.Inputs) + 1 }

// Draw returns so many points of the region, from a design. Free inputs can combine so that one that follows them
// leaves its range, by any distance. Such points are passed over, and if too few are left then those are repeated.
func (r *Region) Draw(ctx context.Context, design sample.Design, count int) (*mat.Dense, error) {
	const surplus, rounding = 3, 1e-9
	drawn := count
	if len(r.followed()) > 0 {
		drawn *= surplus
	}
	U, err := sample.Draw(ctx, design, drawn, slices.Repeat(dist.Joint{dist.Uniform{High: 1}}, r.Dims()))
	if err != nil {
		return nil, err
	}
	X, err := r.Place(ctx, U)
	if err != nil || drawn == count {
		return X, err
	}
	var rows []int
	for i := range drawn {
		strays := func(relation *Relation) bool {
			in, x := r.Inputs[relation.Input], X.At(i, relation.Input)
			slack := rounding * (in.Greatest - in.Least)
			return !(in.Least-slack <= x && x <= in.Greatest+slack)
		}
		if !slices.ContainsFunc(r.followed(), strays) {
			rows = append(rows, i)
		}
	}
	if rows == nil { // the runs themselves are all that is known of the region
		X, rows = r.Points, sample.Subset(r.Points.RawMatrix().Rows, count)
	}
	for i := 0; len(rows) < count; i++ {
		rows = append(rows, rows[i])
	}
	return model.Take(X, rows[:count]), nil
}

// Place maps points of the unit cube to the region, so that uniform ones get its distribution.
func (r *Region) Place(ctx context.Context, U *mat.Dense) (*mat.Dense, error) {
	U = r.coupled(U)
	count, d := U.RawMatrix().Rows, len(r.Inputs)
	X, runs := mat.NewDense(count, d, nil), r.Points.RawMatrix().Rows
	for j := range r.Inputs {
		quantile, isSetting := r.quantile(j), r.isSetting(j) && !r.Copula.Couples(j)
		for i := range count {
			if isSetting { // they come together from one run, since most mixtures of them mean nothing
				X.Set(i, j, r.Points.At(min(runs-1, int(U.At(i, d)*float64(runs))), j))
			} else {
				X.Set(i, j, quantile(U.At(i, j)))
			}
		}
	}
	for _, relation := range r.followed() {
		if err := r.follow(ctx, relation, X, mat.Col(nil, relation.Input, U)); err != nil {
			return nil, err
		}
	}
	return X, nil
}

// isSetting reports whether input j is a switch, or applies only to some runs. An input with two values, or one that
// never moves with another, is taken so unless that is the pattern of the whole design.
func (r *Region) isSetting(j int) bool {
	isException := func(has func(j int) bool) bool {
		balance := 0
		for i, in := range r.Inputs {
			if has(i) {
				balance--
			} else if in.Levels > 1 {
				balance++
			}
		}
		return has(j) && balance > 0
	}
	in := r.Inputs[j]
	return in.Indicator || !in.Declared && (isException(r.hasTwoValues) || r.isApart(j) && isException(r.isApart))
}

// hasTwoValues reports whether the runs have just two values of input j, which has more.
func (r *Region) hasTwoValues(j int) bool { return r.Inputs[j].Levels == 2 && r.continuous(j) }

// quantile returns the quantile function of input j alone. Unless that is declared, it spreads evenly over the gaps
// between the runs' values.
func (r *Region) quantile(j int) func(u float64) float64 {
	if r.Inputs[j].Declared && r.Inputs[j].Levels > 1 {
		return r.Domain[j].Quantile
	}
	column := mat.Col(nil, j, r.Points)
	if !r.continuous(j) {
		slices.Sort(column)
		return func(u float64) float64 { return column[min(len(column)-1, int(u*float64(len(column))))] }
	}
	knots := sample.Levels(column)
	if n := len(knots); n > 3 && !r.onLevels(j) { // random runs stop a gap or two short of their bounds
		low, high := r.Span(j)
		low, high = max(low, knots[0]-(knots[3]-knots[0])/2), min(high, knots[n-1]+(knots[n-1]-knots[n-4])/2)
		knots = slices.Concat([]float64{low}, knots, []float64{high})
	}
	return func(u float64) float64 {
		position := u * float64(len(knots)-1)
		k := max(0, min(int(position), len(knots)-2))
		return knots[k] + (position-float64(k))*(knots[min(k+1, len(knots)-1)]-knots[k])
	}
}

// Save adds the region's arrays and parts to a model's, whose fields must include the region.
func (r *Region) Save(w *model.Writer) {
	w.Matrix("runs", r.Points)
	for _, relation := range r.Relations {
		w.Part(relation.model)
	}
}

// Open completes a region that was read from a model's fields. Its parts are those from first on.
func (r *Region) Open(reader *model.Reader, first int) error {
	r.Points = reader.Matrix("runs")
	d := len(r.Inputs)
	known := func(j int) bool { return j >= 0 && j < d }
	sound := r.Points.RawMatrix().Cols == d && len(r.Domain) == d && !math.IsNaN(mat.Sum(r.Points))
	sound = sound && (r.Copula == nil || r.Copula.Inputs() == d)
	for _, pair := range r.Apart {
		sound = sound && known(pair[0]) && known(pair[1])
	}
	for k, relation := range r.Relations {
		m, err := model.OpenPart[model.Model](reader, first+k)
		if err != nil || relation == nil {
			return errors.Join(err, errUnsound)
		}
		relation.model = m
		inputs, outputs := m.Dims()
		sound = sound && known(relation.Input) && inputs == d && outputs == 1
	}
	if !sound {
		return errUnsound
	}
	return nil
}

var errUnsound = errors.New("the model's region does not suit it")

// KeptAll reports whether Points surely has every run.
func (r *Region) KeptAll() bool { return r.Points.RawMatrix().Rows < mostPoints(len(r.Inputs)) }

// mostPoints returns how many runs of d inputs a region keeps.
func mostPoints(d int) int { return max(1000, mostValues/d) }
