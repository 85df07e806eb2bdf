package calibrate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/sample"
)

// The posterior's correlations miss a ridge that curves, so separation is judged locally, at some draws. There the
// standardised residuals have the Jacobian J by the parameters' scores, and the posterior is about normal with the
// covariance P = (I + J'J)^-1, of which P^2 is owed to the prior.

// checkSeparation names the parameters that the measurements say nothing of, and those that they cannot tell apart.
func (t *target) checkSeparation(ctx context.Context, r *Result, draws []point) error {
	const (
		places = 16
		slight = 0.25 // information, beside the prior's 1, that narrows it by a tenth
	)
	d := t.parameters
	tied, informed := mat.NewDense(d, d, nil), make([]float64, d) // the shares of the places at which that holds
	fixed := t.fixedLevels(r)
	for _, p := range model.Pick(draws, sample.Subset(len(draws), places)) {
		J, err := t.jacobian(ctx, p, fixed)
		if err != nil {
			return err
		}
		for j := range d {
			if norm := mat.Norm(J.ColView(j), 2); norm*norm > slight {
				informed[j] += 1.0 / places
			}
		}
		addTies(tied, J, 1.0/places)
	}
	r.Inseparable = groups(d, func(j, k int) bool { return tied.At(j, k) >= 0.5 })
	for _, group := range r.Inseparable {
		r.warn("the observations cannot separate %s: they fix a combination, and only the bounds limit each",
			t.listing(group))
	}
	for j, m := range t.Prior.Marginals {
		if informed[j] < 0.5 && dist.Count(m) != 1 && t.isLikePrior(r, j) {
			r.Uninformed = append(r.Uninformed, j)
		}
	}
	if r.Uninformed != nil {
		r.warn("the observations say next to nothing of %s, so the result there is the prior", t.listing(r.Uninformed))
	}
	return nil
}

// isLikePrior reports whether the distribution function of a parameter's draws is everywhere near its prior's.
func (s *study) isLikePrior(r *Result, j int) bool {
	const near = 0.07 // 1,000 independent draws stray so far once in 9,000 times
	shares := s.sortedShares(r, j)
	atom := 0.0 // the prior's share at each value
	if count := dist.Count(s.Prior.Marginals[j]); count > 0 {
		atom = 1 / float64(count)
	}
	for i, share := range shares {
		below, through := float64(i)/float64(len(shares)), float64(i+1)/float64(len(shares))
		if through > share+near || below < share-atom-near {
			return false
		}
	}
	return true
}

// fixedLevels reports of each parameter whether it is an integer or a category with nearly always the same value.
func (s *study) fixedLevels(r *Result) []bool {
	const rare = 0.05
	fixed := make([]bool, s.parameters)
	for j, m := range s.Prior.Marginals {
		if dist.Count(m) > 0 {
			shares := s.sortedShares(r, j)
			skipped := int(rare * float64(len(shares)))
			fixed[j] = shares[skipped] == shares[len(shares)-1-skipped]
		}
	}
	return fixed
}

// jacobian returns J at a point, by central differences. A column is 0 if it is fixed, or f has no value nearby.
func (t *target) jacobian(ctx context.Context, p point, fixed []bool) (*mat.Dense, error) {
	const smooth, discrete = 1e-3, 1 // steps in a score; the first suits single precision too
	d := t.parameters
	X, steps := mat.NewDense(2*d, d, nil), make([]float64, d)
	for j, m := range t.Prior.Marginals {
		share := m.CDF(p.x[j])
		steps[j] = smooth
		if dist.Count(m) > 0 {
			share, steps[j] = share-m.Density(p.x[j])/2, discrete
		}
		score := standard.Quantile(min(share, math.Nextafter(1, 0)))
		for side, sign := range []float64{-1, 1} {
			X.SetRow(2*j+side, p.x)
			if !fixed[j] {
				X.Set(2*j+side, j, dist.AtScore(m, score+sign*steps[j]))
			}
		}
	}
	Y, err := t.values(ctx, X)
	if err != nil {
		return nil, err
	}
	var m misfit
	var J *mat.Dense
	for j, step := range steps {
		column := t.standardised(nil, &m, Y.RawRowView(2*j+1), p.z)
		below := t.standardised(nil, &m, Y.RawRowView(2*j), p.z)
		if J == nil {
			J = mat.NewDense(max(d, len(column)), d, nil) // rows of zeros give it d singular values
		}
		for c := range column {
			if slope := (column[c] - below[c]) / (2 * step); !math.IsNaN(0 * slope) {
				J.Set(c, j, slope)
			}
		}
	}
	return J, nil
}

// addTies adds a share for each pair of parameters that trade against each other as far as the prior lets them.
func addTies(tied, J *mat.Dense, share float64) {
	const (
		inflated   = 4   // a parameter's variance, over what it would be if the others were known
		owed       = 0.5 // the part of that variance that the prior sets
		correlated = 0.1 // low, since in a sum of many each two are only a little so
	)
	var svd mat.SVD
	if !svd.Factorize(J, mat.SVDThinV) {
		return
	}
	var V, scaled, P, owedToPrior mat.Dense
	svd.VTo(&V)
	values := svd.Values(nil)
	scaled.Apply(func(_, k int, v float64) float64 { return v / (1 + values[k]*values[k]) }, &V)
	P.Mul(&scaled, V.T())
	owedToPrior.Mul(&scaled, scaled.T())
	var loose []int
	for j := range values {
		norm := mat.Norm(J.ColView(j), 2)
		if (1+norm*norm)*P.At(j, j) > inflated && owedToPrior.At(j, j) > owed*P.At(j, j) {
			loose = append(loose, j)
		}
	}
	for _, j := range loose {
		partner, strongest := j, 0.0
		for k := range values {
			strength := math.Abs(P.At(j, k)) / math.Sqrt(P.At(j, j)*P.At(k, k))
			if k != j && strength > strongest {
				partner, strongest = k, strength
			}
			if k != j && strength > correlated && slices.Contains(loose, k) {
				tied.Set(j, k, tied.At(j, k)+share)
			}
		}
		if !slices.Contains(loose, partner) || strongest <= correlated { // it has one, or it would not be inflated
			tied.Set(j, partner, tied.At(j, partner)+share)
		}
	}
}

// groups returns the connected sets of more than one of n things.
func groups(n int, linked func(j, k int) bool) (found [][]int) {
	taken := make([]bool, n)
	for first := range n {
		if taken[first] {
			continue
		}
		taken[first] = true
		group := []int{first}
		for i := 0; i < len(group); i++ {
			for k := range n {
				if !taken[k] && (linked(group[i], k) || linked(k, group[i])) {
					taken[k], group = true, append(group, k)
				}
			}
		}
		if len(group) > 1 {
			slices.Sort(group)
			found = append(found, group)
		}
	}
	return found
}
