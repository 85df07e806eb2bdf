package calibrate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
)

// Tempering can lose a mode that is light, or that looks poor until the noise is small. So modes are also sought by
// Levenberg and Marquardt's method from many starts. What that finds only adds to the mixture: the chains' own tests
// decide its weight.

// starts is the number of those searches. They miss a basin with 5% of the prior once in 140 times.
const starts = 96

// A descent is one search for a least sum of squares: of the standardised residuals and the parameters' scores.
type descent struct {
	z, trial  []float64
	squares   float64
	curvature *mat.SymDense // I + J'J
	slope     *mat.VecDense // z + J'r
	damping   float64       // as a share of the mean curvature
	done      bool
}

// standardised appends the standardised residuals of all the blocks, given the function's values.
func (t *target) standardised(residuals []float64, m *misfit, values, z []float64) []float64 {
	for b := range t.blocks {
		m.set(&t.blocks[b], t.to.errors[b], values, t.outputs)
		residuals = append(residuals, m.standardised(t.noise(z, b))...)
	}
	return residuals
}

// descend takes some searches to their ends, in lockstep. Integers, categories and levels of noise stay as they are.
func (t *target) descend(ctx context.Context, descents []*descent) error {
	const iterations = 40
	descents = slices.Clone(descents)
	for iteration := 0; iteration < iterations && len(descents) > 0; iteration++ {
		err := t.inPieces(len(descents), t.parameters+1, func(lo, hi int) error { return t.try(ctx, descents[lo:hi]) })
		if err != nil {
			return err
		}
		for _, d := range descents {
			t.propose(d)
		}
		descents = slices.DeleteFunc(descents, func(d *descent) bool { return d.done })
	}
	return nil
}

// try moves each search to its trial point, if that is lower.
func (t *target) try(ctx context.Context, descents []*descent) error {
	const (
		step        = 1e-4 // of a forward difference; it suits single precision too
		settled     = 0.1  // a fall in the sum of squares
		mostDamping = 1e3
	)
	n := t.parameters
	Z := mat.NewDense(len(descents)*(n+1), t.dim, nil)
	for i, d := range descents {
		for j := range n + 1 {
			Z.SetRow(i*(n+1)+j, d.trial)
			if j < n && dist.Count(t.Prior.Marginals[j]) == 0 {
				Z.Set(i*(n+1)+j, j, d.trial[j]+step)
			}
		}
	}
	Y, err := t.values(ctx, t.parametersAt(Z))
	if err != nil {
		return err
	}
	var m misfit
	var residuals, columns []float64
	for i, d := range descents {
		residuals = t.standardised(residuals[:0], &m, Y.RawRowView(i*(n+1)+n), d.trial)
		squares := floats.Dot(residuals, residuals) + floats.Dot(d.trial[:n], d.trial[:n])
		if !(squares < d.squares) {
			d.damping *= 10
			d.done = d.curvature == nil || d.damping > mostDamping || squares-d.squares < settled
			continue
		}
		d.done = d.squares-squares < settled
		d.z, d.squares, d.damping = d.trial, squares, d.damping/10
		columns = columns[:0]
		for j := range n {
			columns = t.standardised(columns, &m, Y.RawRowView(i*(n+1)+j), d.z)
			floats.Sub(columns[j*len(residuals):], residuals)
		}
		floats.Scale(1/step, columns)
		d.linearise(slices.Collect(slices.Chunk(columns, len(residuals))), residuals)
	}
	return nil
}

// linearise takes the columns of the Jacobian at z.
func (d *descent) linearise(J [][]float64, residuals []float64) {
	d.curvature, d.slope = mat.NewSymDense(len(J), nil), mat.NewVecDense(len(J), nil)
	for j, column := range J {
		for k := range j {
			d.curvature.SetSym(j, k, floats.Dot(column, J[k]))
		}
		d.curvature.SetSym(j, j, 1+floats.Dot(column, column))
		d.slope.SetVec(j, d.z[j]+floats.Dot(column, residuals))
	}
}

// propose sets the next trial point.
func (t *target) propose(d *descent) {
	const longest = 1 // step in any score, beyond which a bounded input soon saturates
	if d.done {
		return
	}
	damped, shift := mat.NewSymDense(t.parameters, nil), d.damping*d.curvature.Trace()/float64(t.parameters)
	damped.CopySym(d.curvature)
	for j := range t.parameters {
		damped.SetSym(j, j, damped.At(j, j)+shift)
	}
	var factors mat.Cholesky
	var step mat.VecDense
	if !factors.Factorize(damped) || factors.SolveVecTo(&step, d.slope) != nil || math.IsNaN(mat.Sum(&step)) {
		d.done = true
		return
	}
	d.trial = slices.Clone(d.z)
	scale := min(1, longest/step.Norm(math.Inf(1)))
	for j, m := range t.Prior.Marginals {
		if dist.Count(m) == 0 {
			d.trial[j] -= scale * step.AtVec(j)
		}
	}
}

// laplace returns the normal approximation at the end of a search, and whether it has one.
func (t *target) laplace(d *descent) (component, bool) {
	const held = 0.1 // the standard deviation of a score that the search did not move
	var factors mat.Cholesky
	var covariance mat.SymDense
	if d.curvature == nil || !factors.Factorize(d.curvature) || factors.InverseTo(&covariance) != nil {
		return component{}, false
	}
	lower := make([]float64, t.dim*t.dim)
	for j := range t.dim {
		if j >= t.parameters || dist.Count(t.Prior.Marginals[j]) > 0 {
			lower[j*t.dim+j] = held * held
			continue
		}
		for k := range j + 1 {
			lower[j*t.dim+k] = covariance.At(j, k)
		}
	}
	return newComponent(0, d.z, lower), !math.IsNaN(0 * floats.Sum(lower))
}

// missedModes searches from some draws of the prior, and returns components for the modes that a population lacks.
// Their weights are Laplace's estimates, on the scale of that population's mixture.
func (s *sampler) missedModes(ctx context.Context, from, population []point) ([]component, error) {
	const (
		firstDamping = 1e-2
		covered      = 3    // the logarithm of the most that the mixture may fall short at a peak
		lightest     = 1e-3 // of the modes that matter, beside the population
		leastWeight  = 0.01 // so that chains leave a light mode as readily as they come
	)
	var descents []*descent
	for i, p := range from[:min(starts, len(from))] {
		z := slices.Concat(p.z[:s.parameters], population[i*len(population)/starts].z[s.parameters:])
		floats.Scale(float64(1+i%2), z[:s.parameters]) // every other start is far out, where the light modes are
		descents = append(descents, &descent{trial: z, squares: math.Inf(1), damping: firstDamping})
	}
	if err := s.descend(ctx, descents); err != nil {
		return nil, err
	}
	var peaks []component
	var places []float64
	for _, d := range descents {
		if c, exists := s.laplace(d); exists {
			peaks, places = append(peaks, c), append(places, c.mean...)
		}
	}
	if peaks == nil {
		return nil, nil
	}
	tops, err := s.evaluate(ctx, mat.NewDense(len(peaks), s.dim, places), true)
	if err != nil {
		return nil, err
	}
	m := fitMixture(population, nil)
	usual := s.logWeights(m, model.Pick(population, some(len(population))))
	slices.Sort(usual)
	logEvidence, size := usual[len(usual)/2], float64(len(population))
	var missed []component
	for i, c := range peaks {
		weight := math.Exp(s.logDensity(&tops[i]) - logEvidence - m.logPeak(c))
		if weight > lightest*size && s.logWeights(m, tops[i:i+1])[0] > logEvidence+covered {
			c.weight = max(leastWeight*size, min(weight, size))
			missed = append(missed, c)
			m.add(c)
		}
	}
	return missed, nil
}

// logWeights returns the logarithms of the target's density over a mixture's.
func (t *target) logWeights(m *mixture, points []point) []float64 {
	var r reading
	m.read(&r, points)
	for i := range points {
		r.logDensities[i] = t.logDensity(&points[i]) - r.logDensities[i]
	}
	return r.logDensities
}
