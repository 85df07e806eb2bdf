package poly

import (
	"errors"
	"slices"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/ops"
)

// Family is the polynomial models.
var Family = model.Family{
	Name:  "poly",
	Open:  map[string]model.Opener{"polynomial": open, "regression": openRegression},
	Quick: adaptive,
}

type savedFields struct {
	Domain    dist.Joint `json:"domain"`
	Sequences []Sequence `json:"families"`
}

// Save implements model.Model.
func (p *Polynomial) Save(w *model.Writer) {
	w.Describe("polynomial", savedFields{p.Domain, p.Sequences})
	var factors []int32
	for t, nu := range p.Terms {
		for _, f := range nu {
			factors = append(factors, int32(t), f.Input, f.Degree)
		}
	}
	w.Integers("factors", factors, len(factors)/3, 3)
	w.Matrix("coefficients", p.Coefficients)
}

func open(r *model.Reader) (model.Part, error) {
	var saved savedFields
	r.Fields(&saved)
	coefficients := r.Matrix("coefficients")
	set := Set{Inputs: len(saved.Domain), Terms: make([]Index, coefficients.RawMatrix().Rows)}
	for factor := range slices.Chunk(r.Integers("factors", 2), 3) {
		t := int(factor[0])
		if len(factor) != 3 || t < 0 || t >= set.Len() {
			return nil, errors.New("a factor belongs to no term")
		}
		set.Terms[t] = append(set.Terms[t], Factor{Input: factor[1], Degree: factor[2]})
	}
	b := Basis{set, saved.Domain, saved.Sequences}
	if err := b.Check(); err != nil {
		return nil, err
	}
	return New(b, coefficients)
}

// Export implements model.Model. It multiplies the first factors of all terms, their second ones, and so on.
func (p *Polynomial) Export(x *ops.Node) *ops.Node {
	var support []int
	degree, factors := 0, 1
	for _, t := range p.Support() {
		support = append(support, int(t))
		factors = max(factors, len(p.Terms[t]))
		for _, f := range p.Terms[t] {
			degree = max(degree, int(f.Degree))
		}
	}
	if support == nil {
		return x.Fill(make([]float64, p.Outputs())...)
	}
	table := p.exportTable(x, degree, false)
	factorsAt := func(place int) *ops.Node {
		columns := make([]int, len(support))
		for i, t := range support {
			if nu := p.Terms[t]; place < len(nu) {
				columns[i] = int(nu[place].Degree)*p.Inputs + int(nu[place].Input)
			}
		}
		return table.Columns(columns...)
	}
	product := factorsAt(0)
	for place := 1; place < factors; place++ {
		product = product.Combine(ops.Mul, factorsAt(place))
	}
	return product.Times(model.Take(p.Coefficients, support)).Noted("A polynomial of %d terms", len(support))
}

// ExportFused implements model.FusedExporter. It follows the plan of Eval, with a sum for each group.
func (p *Polynomial) ExportFused(x *ops.Node) *ops.Node {
	const mostGroups = 3000 // each is a loop of source code, and more would take long to compile
	if len(p.plan.sorted) == 0 || len(p.plan.sorted) > mostGroups {
		return p.Export(x)
	}
	degree := 0
	for j := range p.Inputs {
		degree = max(degree, int(p.plan.first[j+1]-p.plan.first[j]))
	}
	table := p.exportTable(x, degree, true)
	column := func(f Factor) int { return int(f.Degree)*p.Inputs + int(f.Input) }
	total := x.Fill(0)
	for _, g := range p.plan.sorted {
		prefix := x.Fill(1)
		for _, f := range g.prefix {
			prefix = prefix.Combine(ops.Mul, table.Columns(column(f)))
		}
		terms, lastFactors := make([]int, len(g.members)), make([]int, len(g.members))
		for i, m := range g.members {
			terms[i] = int(m.term)
			if nu := p.Terms[m.term]; len(nu) > 0 {
				lastFactors[i] = column(nu[len(nu)-1])
			}
		}
		total = prefix.MulAdd(table.Columns(lastFactors...).TimesFused(model.Take(p.Coefficients, terms), nil), total)
	}
	return total.Noted("A polynomial whose terms cancel, so it is summed in groups and rounded as Ersatz does")
}

// exportTable runs the recurrence on all inputs at once. Degree k of input j is element k d + j.
func (b Basis) exportTable(x *ops.Node, degree int, fused bool) *ops.Node {
	coordinates := make([]*ops.Node, b.Inputs)
	for j, in := range b.Domain {
		coordinates[j] = in.Coordinate().Export(x.Columns(j))
	}
	t := ops.Concat(coordinates...).Noted("The variables of the polynomials")
	rows := []*ops.Node{x.Fill(slices.Repeat([]float64{1}, b.Inputs)...)}
	for k := range degree {
		var slopes, shifts, carries []float64
		for j := range b.Inputs {
			s := b.step(j, k)
			slopes, shifts, carries = append(slopes, s.slope), append(shifts, s.shift), append(carries, s.carry)
		}
		scaled, carried := t.With(ops.Mul, slopes...), rows[max(k-1, 0)].With(ops.Mul, carries...)
		next := scaled.With(ops.Add, shifts...).Combine(ops.Mul, rows[k]).Combine(ops.Add, carried)
		if fused {
			next = rows[k].MulAdd(ops.Constant(shifts...), scaled.MulAdd(rows[k], carried))
		}
		rows = append(rows, next)
	}
	return ops.Concat(rows...).Noted("The polynomials of each variable up to degree %d, by degree", degree)
}
