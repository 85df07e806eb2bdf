package calibrate

import (
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// A Surrogate is what is known of the error of a model that stands for a simulator.
type Surrogate struct {
	// Predict returns the distribution of the simulator's values, without the noise of a run.
	Predict func(ctx context.Context, X *mat.Dense) (*model.Prediction, error)
	Runs    *mat.Dense // the points that it was fitted to
	Ordered []bool     // by input; false for a category
}

// probes returns a few of some points, so few that predicting every measurement at each is quick.
func (s *study) probes(points []point) []point {
	const least, most, mostValues, mostRows = 4, 64, 1 << 20, 512
	experiments := s.settings.RawMatrix().Rows
	count := max(least, min(mostRows/experiments, mostValues/(experiments*s.outputs), most))
	return model.Pick(points, sample.Subset(len(points), count))
}

// A survey is the surrogate's error at some probes.
type survey struct {
	probes      []point
	usual       [][]float64 // the median of the weighted variance at each cell, by block
	sums        [][]float64 // of those variances at each probe, by block
	greatest    float64     // of those sums, over the noise at the probe
	unsupported float64     // the share of the probes that the runs do not support in some experiment
}

func (s *study) survey(ctx context.Context, points []point) (*survey, error) {
	v := &survey{probes: s.probes(points)}
	p, err := s.Surrogate.Predict(ctx, s.inputs(parametersOf(v.probes), s.settings))
	if err != nil {
		return nil, err
	}
	experiments := s.settings.RawMatrix().Rows
	for outside := range slices.Chunk(p.Outside, experiments) {
		if slices.Contains(outside, true) {
			v.unsupported += 1 / float64(len(v.probes))
		}
	}
	for b, block := range s.blocks {
		usual := make([]float64, len(block.cells))
		sums, variances := make([]float64, len(v.probes)), make([]float64, len(v.probes))
		for c, cell := range block.cells {
			for i := range variances {
				deviation := cell.weight * p.Std.At(i*experiments+cell.experiment, cell.output)
				variances[i] = deviation * deviation
			}
			floats.Add(sums, variances)
			slices.Sort(variances)
			usual[c] = variances[len(variances)/2]
		}
		if math.IsNaN(0 * floats.Sum(usual)) {
			return nil, errors.New("the model's error is not finite, or is too large beside the noise to be squared")
		}
		for i, sum := range sums {
			v.greatest = max(v.greatest, sum/s.noise(v.probes[i].z, b))
		}
		v.usual, v.sums = append(v.usual, usual), append(v.sums, sums)
	}
	return v, nil
}

// isSteady reports whether some usual variances will do at all of a survey's probes.
func (s *study) isSteady(v *survey, usual [][]float64) bool {
	const near = 0.15 // as a share of the variance with the noise, so a width is nowhere off by more than 8%
	for b, sums := range v.sums {
		assumed := floats.Sum(usual[b])
		for i, sum := range sums {
			if !(math.Abs(sum-assumed) <= near*(s.noise(v.probes[i].z, b)+assumed)) {
				return false
			}
		}
	}
	return true
}

// negligible is a variance, over that of the noise, which widens a posterior by 1%.
const negligible = 0.02

// bound returns a likelihood that allows for errors of the usual size, however they are correlated: a covariance
// matrix is at most its trace in any direction.
func (v *survey) bound() *likelihood {
	l := &likelihood{}
	for _, usual := range v.usual {
		l.errors = append(l.errors, covariance{floor: floats.Sum(usual)})
	}
	return l
}

// gains returns, for each row of parameters and each block, the surrogate's variance over its usual one. It is judged
// in a few of the experiments, because a variance costs much more than a value.
func (s *study) gains(ctx context.Context, X *mat.Dense, usual [][]float64) (*mat.Dense, error) {
	p, err := s.Surrogate.Predict(ctx, s.inputs(X, model.Take(s.settings, s.judged)))
	if err != nil {
		return nil, err
	}
	rows := X.RawMatrix().Rows
	gains, sums := mat.NewDense(rows, len(s.blocks), nil), make([]float64, rows)
	for b, block := range s.blocks {
		clear(sums)
		usualSum := 0.0
		for c, cell := range block.cells {
			e, isJudged := slices.BinarySearch(s.judged, cell.experiment)
			if !isJudged {
				continue
			}
			usualSum += usual[b][c]
			for i := range sums {
				deviation := cell.weight * p.Std.At(i*len(s.judged)+e, cell.output)
				sums[i] += deviation * deviation
			}
		}
		for i, sum := range sums {
			gains.Set(i, b, 1)
			if usualSum > 0 {
				gains.Set(i, b, sum/usualSum)
			}
		}
	}
	return gains, nil
}

// mostJudged is the most experiments in which a gain is judged.
const mostJudged = 4

// shared returns the likelihood in which errors of the usual size are correlated as the patterns are.
func (s *study) shared(patterns *patterns, v *survey) (*likelihood, error) {
	l := &likelihood{}
	for b := range s.blocks {
		// Outputs with noise levels of their own are taken as independent, and make up for it with larger errors.
		inflation := 1.0
		for other := range s.blocks {
			if other != b {
				k, l := s.blocks[b].cells[0].output, s.blocks[other].cells[0].output
				inflation += math.Abs(patterns.correlation(k, l))
			}
		}
		variances := slices.Clone(v.usual[b])
		floats.Scale(inflation, variances)
		c, err := principal(patterns.at(s.blocks[b].cells), variances)
		if err != nil {
			return nil, err
		}
		l.errors = append(l.errors, c)
	}
	return l, nil
}

// principal returns the covariance of errors with about the given variances, and the correlations of the columns of E.
// It spoils E.
//
// A posterior leans on the directions in which the error is said to be least, and those are where E is least to be
// trusted. So the eigenvalues of the correlations are raised towards the greatest.
func principal(E *mat.Dense, variances []float64) (covariance, error) {
	const (
		independent = 0.1 // the share of each variance that is taken to be so
		power       = 0.7 // of an eigenvalue over the greatest; at 1 simulated coverage falls short, at 0.5 it is high
		mostRank    = 24
	)
	cells := len(variances)
	for c := range cells {
		column := mat.Col(nil, c, E)
		normalise(column)
		E.SetCol(c, column)
	}
	guess, err := gramOf(E, mostRank)
	if err != nil {
		return covariance{}, err
	}
	greatest := (1-independent)*guess.variances[0] + independent
	raised := func(eigenvalue float64) float64 {
		return greatest * math.Pow(((1-independent)*eigenvalue+independent)/greatest, power)
	}
	own := raised(0)
	var factor []float64
	for j, direction := range guess.directions {
		for c, v := range direction {
			factor = append(factor, v*math.Sqrt(max(0, raised(guess.variances[j])-own)*variances[c]))
		}
	}
	if cells <= mostRank { // then the own parts are kept exactly, which matters if the outputs differ in kind
		for c, variance := range variances {
			row := make([]float64, cells)
			row[c] = math.Sqrt(own * variance)
			factor = append(factor, row...)
		}
	}
	c, err := gramOf(mat.NewDense(len(factor)/cells, cells, factor), mostRank)
	if cells > mostRank {
		c.floor = own * stat.Mean(variances, nil)
		floats.AddConst(c.floor, c.variances)
	}
	return c, err
}

// gramOf returns E'E, in at most so many directions.
func gramOf(E *mat.Dense, most int) (c covariance, err error) {
	var svd mat.SVD
	if !svd.Factorize(E, mat.SVDThinV) {
		return c, errors.New("the covariance of the model's errors could not be factored")
	}
	var V mat.Dense
	svd.VTo(&V)
	values := svd.Values(nil)
	for j, value := range values[:min(most, len(values))] {
		c.directions = append(c.directions, mat.Col(nil, j, &V))
		c.variances = append(c.variances, value*value)
	}
	return c, nil
}

// countError takes a population from the prior to the posterior that allows for the surrogate's error. The long way is
// made under a bound on that error, and the next under its usual size, neither of which asks for a variance. Only the
// last step, and the chains after it, follow the variance from point to point, if it varies enough to matter.
func (s *sampler) countError(ctx context.Context, population []point) ([]point, error) {
	const passes = 3
	var current *likelihood
	var guess *patterns
	var assumed [][]float64 // the usual variances of the current likelihood
	for pass := range passes {
		v, err := s.survey(ctx, population)
		if err != nil {
			return nil, err
		}
		next := v.bound()
		if pass > 0 && v.greatest < negligible && s.isNegligible(current, v.probes) {
			break
		}
		if guess != nil && s.isSteady(v, assumed) {
			break
		}
		if pass > 0 && v.greatest >= negligible {
			if guess == nil {
				if guess, err = s.guessPatterns(ctx, v.probes); err != nil {
					return nil, err
				}
			}
			if next, err = s.shared(guess, v); err != nil {
				return nil, err
			}
			if pass == passes-1 && !s.isSteady(v, v.usual) {
				next.usual = v.usual
			}
		}
		if population, err = s.temper(ctx, population, current, next); err != nil {
			return nil, err
		}
		current, assumed = next, v.usual
	}
	return population, nil
}

// isNegligible reports whether a likelihood's errors are so beside the noise at all of some points.
func (s *study) isNegligible(l *likelihood, points []point) bool {
	for b, c := range l.errors {
		for _, p := range points {
			if c.floor+floats.Sum(c.variances) >= negligible*s.noise(p.z, b) {
				return false
			}
		}
	}
	return true
}
