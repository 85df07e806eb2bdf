package dist

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Unfilled reports whether the rows of X plainly do not stand for the distribution: in some input they lie well beyond
// it, or leave out more of it than chance would.
func (dom Joint) Unfilled(X *mat.Dense) bool {
	const most, lopsided, unlikely = 0.8, 0.1, 1e-4
	if dom.CheckInside(X) != nil {
		return true
	}
	for j, in := range dom {
		x := mat.Col(nil, j, X)
		below, above := in.CDF(slices.Min(x)), 1-in.CDF(slices.Max(x))
		covered := 1 - below - above
		if covered > most {
			continue
		}
		if math.Abs(below-above) < lopsided { // the few nodes of a Gauss rule stop far short of both ends
			slices.Sort(x)
			x = slices.Compact(x)
		}
		n := float64(len(x))
		if float64(len(dom))*n*math.Pow(covered, n-1) < unlikely {
			return true
		}
	}
	return false
}
