package region

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
)

// A Law is the runs' own distribution, as groups of inputs that are independent of each other. Inputs that depend on
// each other take their values together from one run, so that any shape of dependence is kept. Place is smoother, but
// keeps only the strong relations.
type Law struct {
	Groups []*Group
	// Filled says that the inputs which vary could be draws from the distribution that was given.
	Filled bool

	region   *Region // nil for a law that was given whole
	inputs   int
	designed bool        // every input is stratified, as in a Latin hypercube or a Sobol sequence
	close    []*Relation // those that hold within a group, and have little scatter
}

// A Group is one input, or several that depend on each other.
type Group struct {
	Inputs []int

	quantile func(u float64) float64 // of one input
	*cloud                           // of several, from the runs
	coupling *coupling               // of several, with a correlation that was given
}

// Dims returns how many uniform numbers make a draw of the group.
func (g *Group) Dims() int {
	if g.coupling != nil {
		return len(g.Inputs)
	}
	return 1
}

// Dims returns how many uniform numbers make a point.
func (l *Law) Dims() (count int) {
	for _, g := range l.Groups {
		count += g.Dims()
	}
	return count
}

// LawOf returns a distribution that was given as a Law, which owes nothing to any runs.
func LawOf(d dist.Distribution) *Law {
	l := &Law{inputs: len(d.Marginals)}
	l.group(d, nil, func(int) func(float64) float64 { return nil })
	return l
}

// group sets the groups, from the distribution's copula and the links that the runs show among other inputs. own
// returns the quantile function of an input that follows the runs, and otherwise nil.
func (l *Law) group(d dist.Distribution, links [][]int, own func(j int) func(u float64) float64) {
	for _, inputs := range components(l.inputs, append(links, d.Copula.Pairs()...)) {
		g, first := &Group{Inputs: inputs}, inputs[0]
		switch {
		case d.Copula.Couples(first):
			g.coupling = newCoupling(d, inputs, own)
		case len(inputs) > 1:
			g.cloud, l.Filled = l.region.cloudOf(inputs), false
		default:
			if g.quantile = own(first); g.quantile == nil {
				g.quantile = d.Marginals[first].Quantile
			}
		}
		l.Groups = append(l.Groups, g)
	}
}

// Law returns the runs' own distribution. Inputs that are declared, here or in the region, follow d instead.
// So do those that the runs vary one at a time, since such runs explore a box. Inputs that its copula couples
// depend on each other by that alone.
func (r *Region) Law(d dist.Distribution, declared []bool) *Law {
	l := &Law{region: r, inputs: len(r.Inputs), Filled: true, designed: r.designed()}
	given := make([]bool, len(r.Inputs))
	for j, in := range r.Inputs {
		given[j] = in.Declared || declared != nil && declared[j]
	}
	for _, pair := range r.Apart {
		if r.continuous(pair[0]) && r.continuous(pair[1]) {
			given[pair[0]], given[pair[1]] = true, true
		}
	}
	var own []int
	for j, in := range r.Inputs {
		if !given[j] && in.Levels > 1 {
			own = append(own, j)
		}
	}
	links := l.examine(d.Marginals, own)
	for k, link := range links {
		links[k] = slices.DeleteFunc(link, d.Copula.Couples)
	}
	l.close = slices.DeleteFunc(l.close, func(relation *Relation) bool {
		return slices.ContainsFunc(relation.Members(), d.Copula.Couples)
	})
	l.group(d, links, func(j int) func(float64) float64 {
		if given[j] {
			return nil
		}
		return r.empirical(j)
	})
	return l
}

func (r *Region) designed() bool {
	for j, in := range r.Inputs {
		if in.Levels > 1 && !tallyOf(mat.Col(nil, j, r.Points)).stratified(r.Domain[j]) {
			return false
		}
	}
	return true
}

// Ignorance is that of the region.
func (l *Law) Ignorance(ctx context.Context, X *mat.Dense) ([]float64, error) {
	return l.region.Ignorance(ctx, X)
}

// examine tests the marginals of some inputs, and returns the sets of them that depend on each other.
func (l *Law) examine(domain dist.Joint, inputs []int) (links [][]int) {
	const fewRunsPerInput = 16 // below this, a Sobol sequence has pairs of inputs that look dependent
	r := l.region
	var tallies []tally
	var indicators []int
	for _, j := range inputs {
		t := tallyOf(mat.Col(nil, j, r.Points))
		tallies = append(tallies, t)
		if r.Inputs[j].Indicator {
			indicators = append(indicators, j)
		}
		l.Filled = l.Filled && !r.Inputs[j].Indicator && t.follows(domain[j], falseAlarms/float64(len(inputs)))
	}
	sparse := l.designed && r.Points.RawMatrix().Rows < fewRunsPerInput*len(inputs)
	isOther := func(j int) bool { return !slices.Contains(inputs, j) }
	for _, relation := range r.Relations {
		members := relation.Members()
		if relation.Scatter < closeScatter && !slices.ContainsFunc(members, isOther) {
			l.close = append(l.close, relation)
		}
		links = append(links, slices.DeleteFunc(members, isOther))
	}
	if !sparse {
		for _, pair := range dependentPairs(tallies, !l.designed) {
			links = append(links, model.Pick(inputs, pair[:]))
		}
	}
	for _, pair := range r.Apart {
		links = append(links, slices.DeleteFunc(pair[:], isOther))
	}
	return append(links, indicators)
}

// Members returns all the inputs of a relation.
func (r *Relation) Members() []int { return append([]int{r.Input}, r.From...) }

// components returns the numbers below n in the smallest sets that split no link.
func components(n int, links [][]int) (sets [][]int) {
	parents := make([]int, n)
	for j := range parents {
		parents[j] = j
	}
	root := func(j int) int {
		for parents[j] != j {
			parents[j] = parents[parents[j]]
			j = parents[j]
		}
		return j
	}
	for _, link := range links {
		for _, j := range link {
			parents[root(j)] = root(link[0])
		}
	}
	sets = make([][]int, n)
	for j := range n {
		sets[root(j)] = append(sets[root(j)], j)
	}
	return slices.DeleteFunc(sets, func(set []int) bool { return set == nil })
}

// discrete reports whether input j has no values between those of the runs, or only whole numbers.
func (r *Region) discrete(j int) bool { return !r.continuous(j) || dist.Count(r.Domain[j]) > 0 }

// empirical returns the quantile function of the runs' values of input j.
func (r *Region) empirical(j int) func(u float64) float64 {
	sorted := mat.Col(nil, j, r.Points)
	slices.Sort(sorted)
	if r.discrete(j) || r.onLevels(j) {
		return func(u float64) float64 { return sorted[pick(u, len(sorted))] }
	}
	return func(u float64) float64 {
		position := max(0, u*float64(len(sorted))-0.5)
		low, high := sorted[int(position)], sorted[min(int(position)+1, len(sorted)-1)]
		return low + (position-math.Floor(position))*(high-low)
	}
}

// pick turns a uniform u into one of the numbers below n.
func pick(u float64, n int) int { return min(int(u*float64(n)), n-1) }

// Place maps points of the unit cube, with Dims coordinates, to the inputs.
func (l *Law) Place(U *mat.Dense) *mat.Dense {
	X := mat.NewDense(U.RawMatrix().Rows, l.inputs, nil)
	for i := range U.RawMatrix().Rows {
		x, u := X.RawRowView(i), U.RawRowView(i)
		for _, g := range l.Groups {
			g.place(x, u[:g.Dims()])
			u = u[g.Dims():]
		}
	}
	return X
}

// place sets the group's inputs in the point x.
func (g *Group) place(x, u []float64) {
	var values []float64
	switch {
	case g.coupling != nil:
		values = g.coupling.values(g.coupling.scores(u))
	case g.cloud != nil:
		values = g.run(u[0])
	default:
		x[g.Inputs[0]] = g.quantile(u[0])
	}
	for at, value := range values {
		x[g.Inputs[at]] = value
	}
}

// Ties returns the relations of the law in which the other inputs fix one.
func (l *Law) Ties() []*Relation {
	return slices.DeleteFunc(slices.Clone(l.close), func(r *Relation) bool { return !r.Tied() })
}

// Confine moves the rows of X that stray from a close relation further than any run does back to it.
func (l *Law) Confine(ctx context.Context, X *mat.Dense) error {
	for _, relation := range l.close {
		j := relation.Input
		if l.region.discrete(j) {
			continue
		}
		residuals, err := relation.residuals(ctx, X)
		if err != nil {
			return err
		}
		in := l.region.Inputs[j]
		for i, residual := range residuals {
			excess := math.Abs(residual) - relation.Widest
			if excess > 0 {
				X.Set(i, j, max(in.Least, min(X.At(i, j)-math.Copysign(excess, residual), in.Greatest)))
			}
		}
	}
	return nil
}
