package emulate

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/poly"
	"ersatz/builtins/num/l1"
	"ersatz/builtins/num/limit"
	"ersatz/builtins/num/linalg"
)

// Polynomial returns a network that is within delta of a polynomial everywhere in its box.
func Polynomial(ctx context.Context, p *poly.Polynomial, delta float64) (*Network, error) {
	growth := 0.0
	for t, gain := range amplification(p.Basis) {
		growth += gain * floats.Norm(p.Coefficients.RawRowView(t), math.Inf(1))
	}
	levels, err := levelsFor(delta, growth)
	if err != nil {
		return nil, err
	}
	return combination(ctx, p, levels)
}

// Train is Theorem 5.5. It builds a network whose last hidden layer gives each term of a basis within
// delta, and trains the weights after that alone, by the weighted square-root LASSO. Without a goal, its
// penalty is cross-validated. Units that end up without weight are left out.
func Train(
	ctx context.Context, X, Y *mat.Dense, b poly.Basis, delta float64, goal *l1.Goal,
) (*Network, []poly.Recovery, error) {
	const bytesPerEntry = 3 * 8 // the terms' values, the solver's copy of them, and its factors
	levels, deltaErr := levelsFor(delta, slices.Max(amplification(b)))
	bytes := bytesPerEntry * float64(X.RawMatrix().Rows) * float64(b.Len())
	sizeErr := limit.Check(bytes, "the matrix of %d terms", b.Len())
	if err := errors.Join(deltaErr, linalg.CheckSamples(X, Y), b.Domain.CheckInside(X), sizeErr); err != nil {
		return nil, nil, err
	}
	features, err := build(ctx, b, levels, func(terms []form) []form { return terms })
	if err != nil {
		return nil, nil, err
	}
	values, err := features.Eval(ctx, X)
	if err != nil {
		return nil, nil, err
	}
	values.Scale(1/math.Sqrt(float64(X.RawMatrix().Rows)), values)
	A, err := l1.MatrixOf(linalg.ViewOf(values))
	if err != nil {
		return nil, nil, err
	}
	p, solved, err := b.Recover(ctx, A, X, Y, poly.Sensing{Weighted: true, Goal: goal})
	if err != nil {
		return nil, nil, err
	}
	n, err := combination(ctx, p, levels)
	return n, solved, err
}

// amplification bounds, for each term, its error over that of one product. Doubling a degree multiplies
// the error by at most 5, so degree k has k^2.33 times as much.
func amplification(b poly.Basis) []float64 {
	const exponent = 2.33 // just above log2(5)
	gains := b.Weights()
	for t, nu := range b.Terms {
		sum := 0.0
		for _, f := range nu {
			sum += 1 + 3*math.Pow(float64(f.Degree-1), exponent)
		}
		gains[t] *= max(1, sum)
	}
	return gains
}

// levelsFor returns how many levels each squaring needs, if the error of a product grows by the given factor.
func levelsFor(delta, growth float64) (int, error) {
	least := 8 * linalg.Epsilon * growth
	if !(delta >= least && delta > 0) {
		shown := 1.05 * least // still enough when rounded to two digits
		return 0, fmt.Errorf("delta must be at least %.1e for these terms, because of rounding, but is %g",
			shown, delta)
	}
	return int(max(1, math.Ceil(math.Log2(2*growth/delta)/2-1))), nil
}

// combination returns the network of a polynomial, from its terms that are not zero.
func combination(ctx context.Context, p *poly.Polynomial, levels int) (*Network, error) {
	support := p.Support()
	b := p.Basis
	b.Terms = nil
	for _, t := range support {
		b.Terms = append(b.Terms, p.Terms[t])
	}
	return build(ctx, b, levels, func(terms []form) []form {
		outputs := make([]form, p.Outputs())
		for i, t := range support {
			for k, c := range p.Coefficients.RawRowView(int(t)) {
				outputs[k].add(c, terms[i])
			}
		}
		return outputs
	})
}

// build returns the network whose outputs are some combinations of a basis's terms.
func build(ctx context.Context, basis poly.Basis, levels int, combine func(terms []form) []form) (*Network, error) {
	const bytesPerLevel = 400 // of one product
	degrees := make([]int, basis.Inputs)
	products := 0.0
	for _, nu := range basis.Terms {
		for _, f := range nu {
			degrees[f.Input] = max(degrees[f.Input], int(f.Degree))
			products++
		}
	}
	for j, in := range basis.Domain {
		classical := basis.Sequences[j] == poly.Legendre || basis.Sequences[j] == poly.Chebyshev
		if !classical || in.Coordinate().Log || !dist.Boxed(in) {
			return nil, errors.New("only Legendre and Chebyshev polynomials on a box can be emulated")
		}
		products += float64(degrees[j]) * (4 + float64(degrees[j])/float64(10*levels))
	}
	if err := limit.Check(bytesPerLevel*products*float64(levels), "the network"); err != nil {
		return nil, err
	}
	b := &builder{Network{Inputs: basis.Inputs}, levels}
	chebyshev := b.chebyshev(ctx, basis, degrees)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	terms := b.products(basis.Terms, func(f poly.Factor) form {
		if basis.Sequences[f.Input] == poly.Chebyshev {
			return chebyshev[f.Input][f.Degree]
		}
		return legendre(chebyshev[f.Input], int(f.Degree))
	})
	for t, weight := range basis.Weights() {
		terms[t] = terms[t].times(weight)
	}
	b.newLayer()
	for _, output := range combine(terms) {
		b.unit(output)
	}
	return &b.Network, ctx.Err()
}

// chebyshev returns T_0, T_1, ... of each input, up to its degree. Each round doubles the degrees, by
// T_k = 2 T_floor(k/2) T_ceil(k/2) - T_(k mod 2), in which all values lie in [-1, 1].
func (b *builder) chebyshev(ctx context.Context, basis poly.Basis, degrees []int) [][]form {
	T := make([][]form, len(degrees))
	for j, in := range basis.Domain {
		centre, scale := in.Coordinate().Centre, in.Coordinate().Scale
		T[j] = []form{{bias: 1}}
		if degrees[j] > 0 {
			T[j] = append(T[j], form{terms: []term{{int32(j), 1 / scale}}, bias: -centre / scale})
		}
	}
	for known := 1; known < slices.Max(degrees) && ctx.Err() == nil; known *= 2 {
		var pairs [][2]form
		var carried []form
		for j, degree := range degrees {
			for k := known + 1; k <= min(2*known, degree); k++ {
				pairs = append(pairs, [2]form{T[j][k/2], T[j][(k+1)/2]})
			}
			carried = append(carried, T[j][1:]...)
		}
		products := b.multiply(pairs, carried)
		for j, degree := range degrees {
			copied := copy(T[j][1:], carried)
			carried = carried[copied:]
			for k := known + 1; k <= min(2*known, degree); k++ {
				T[j] = append(T[j], products[0].times(2).plus(-1, T[j][k%2]))
				products = products[1:]
			}
		}
	}
	return T
}

// legendre returns P_k, with P_k(1) = 1, as the mean of Chebyshev polynomials with the weights a_i a_(k-i),
// where a_i = binomial(2i, i) / 4^i.
func legendre(T []form, k int) (p form) {
	a := []float64{1}
	for i := 1; i <= k; i++ {
		a = append(a, a[i-1]*float64(2*i-1)/float64(2*i))
	}
	for i := 0; 2*i <= k; i++ {
		p.add(float64(min(2, k-2*i+1))*a[i]*a[k-i], T[k-2*i])
	}
	return p
}

// products returns each term as the product of its factors. Round r forms the runs of up to 2^r factors
// that start at multiples of 2^r, and terms share those that they have in common.
func (b *builder) products(terms []poly.Index, factor func(poly.Factor) form) []form {
	values := map[string]form{"": {bias: 1}}
	longest := 0
	for _, nu := range terms {
		for i, f := range nu {
			key := nu[i : i+1].Key()
			if _, known := values[key]; !known {
				values[key] = factor(f)
			}
		}
		longest = max(longest, len(nu))
	}
	for size := 1; size < longest; size *= 2 {
		values = b.doubleRuns(terms, values, size)
	}
	forms := make([]form, len(terms))
	for t, nu := range terms {
		forms[t] = values[nu.Key()]
	}
	return forms
}

// doubleRuns returns the products of the runs of up to twice size factors, from those of up to size, by their keys.
func (b *builder) doubleRuns(terms []poly.Index, values map[string]form, size int) map[string]form {
	var pairs [][2]form
	var carried []form
	var pairKeys, carriedKeys []string
	seen := map[string]bool{}
	for _, nu := range terms {
		for run := range slices.Chunk(nu, 2*size) {
			key := run.Key()
			if seen[key] {
				continue
			}
			seen[key] = true
			if len(run) <= size {
				carried = append(carried, values[key])
				carriedKeys = append(carriedKeys, key)
			} else {
				pairs = append(pairs, [2]form{values[run[:size].Key()], values[run[size:].Key()]})
				pairKeys = append(pairKeys, key)
			}
		}
	}
	next := map[string]form{"": {bias: 1}}
	for i, product := range b.multiply(pairs, carried) {
		next[pairKeys[i]] = product
	}
	for i, f := range carried {
		next[carriedKeys[i]] = f
	}
	return next
}
