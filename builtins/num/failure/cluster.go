package failure

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// fitMixture returns a mixture that is like some points, with at most so many clusters, or nil if there are none.
// Each cluster has a component of its own shape, and one as wide as the standard normal, which keeps the weights
// bounded.
func fitMixture(rng *rand.Rand, w weighted, most int) (m mixture) {
	const thin = 0.02 // a standard deviation that only limits on both sides can explain
	clusters := w.flattened().clusters(rng, most)
	total := 0.0
	for _, cluster := range clusters {
		total += cluster.total()
	}
	for _, cluster := range clusters {
		own := cluster.shape()
		own.share = cluster.total() / total / 2
		wide := component{own.share, own.frame, nil, max(own.across, 1)}
		for _, std := range own.along {
			if std < thin {
				std *= 2
			} else {
				std = max(std, 1)
			}
			wide.along = append(wide.along, std)
		}
		m = append(m, own, wide)
	}
	return m
}

// flattened returns the points with their few greatest weights cut down, so that no one of them decides a fit.
func (w weighted) flattened() weighted {
	if w.points == nil {
		return w
	}
	weights := slices.Clone(w.weights)
	slices.Sort(weights)
	ceiling := weights[len(weights)-int(math.Sqrt(float64(len(weights))))]
	for i, weight := range w.weights {
		weights[i] = min(weight, ceiling)
	}
	return weighted{w.points, weights}
}

// thinned returns at most so many of the points, with counts for weights.
func (w weighted) thinned(rng *rand.Rand, count int) (few weighted) {
	positions := resample(rng, w.weights, count)
	for k, i := range positions {
		if k == 0 || i != positions[k-1] {
			few = few.join(weighted{w.points[i : i+1], []float64{0}})
		}
		few.weights[len(few.weights)-1]++
	}
	return few
}

// clusters groups a sample of the points by k-means, into as many groups as have enough points to show a shape.
func (w weighted) clusters(rng *rand.Rand, most int) (groups []weighted) {
	const perCluster, iterations = 100, 5
	if w.total() == 0 {
		return nil
	}
	w = w.thinned(rng, perCluster*most)
	Z := costly.Matrix(w.points)
	enough := 10 + 2*len(w.points[0])
	centres := w.spreadOut(rng, max(1, min(most, int(w.effective())/enough)))
	for range iterations {
		groups = make([]weighted, len(centres))
		for i, k := range nearest(Z, centres) {
			groups[k] = groups[k].join(weighted{w.points[i : i+1], w.weights[i : i+1]})
		}
		groups = slices.DeleteFunc(groups, func(g weighted) bool { return g.points == nil })
		centres = nil
		for _, group := range groups {
			centres = append(centres, group.mean())
		}
	}
	return groups
}

// spreadOut picks at most so many points, each likely to be far from those before it (k-means++).
func (w weighted) spreadOut(rng *rand.Rand, count int) (centres [][]float64) {
	odds := slices.Clone(w.weights)
	for len(centres) < count && simd.Sum(odds) > 0 {
		centre := w.points[resample(rng, odds, 1)[0]]
		for i, point := range w.points {
			own := w.weights[i] * squaredDistance(point, centre)
			if centres == nil || own < odds[i] {
				odds[i] = own
			}
		}
		centres = append(centres, centre)
	}
	return centres
}

func squaredDistance(a, b []float64) (sum float64) {
	for j := range a {
		sum += (a[j] - b[j]) * (a[j] - b[j])
	}
	return sum
}

// nearest returns the position of the nearest centre to each row of Z.
func nearest(Z *mat.Dense, centres [][]float64) []int {
	var products mat.Dense
	products.Mul(Z, costly.Matrix(centres).T())
	halfSquares := make([]float64, len(centres))
	for k, centre := range centres {
		halfSquares[k] = simd.Dot(centre, centre) / 2
	}
	positions := make([]int, Z.RawMatrix().Rows)
	for i := range positions {
		row := products.RawRowView(i)
		floats.Sub(row, halfSquares)
		positions[i] = floats.MaxIdx(row)
	}
	return positions
}

func (w weighted) mean() []float64 {
	mean, total := make([]float64, len(w.points[0])), w.total()
	for i, point := range w.points {
		simd.Axpy(mean, point, w.weights[i]/total)
	}
	return mean
}

// narrowest is the least standard deviation of a component, whose density would otherwise be lost to rounding.
const narrowest = 1e-6

// shape returns a normal distribution that is like the points. It has only the features that so many can show.
func (w weighted) shape() component {
	const fewest = 5
	const mostForAxes = 32 // inputs, beyond which the only axis is that through the origin
	mean, count, total := w.mean(), w.effective(), w.total()
	d := len(mean)
	if count < fewest {
		return component{frame: mat.NewDense(1, d, mean), across: 1}
	}
	deviations := costly.Matrix(w.points)
	for i, weight := range w.weights {
		row := deviations.RawRowView(i)
		floats.Sub(row, mean)
		floats.Scale(math.Sqrt(weight/total*count/(count-1)), row)
	}
	var axes [][]float64
	if d <= mostForAxes && count >= float64(3*d) {
		axes = principalAxes(deviations, count)
	} else if length := linalg.Norm(mean); length > 0 {
		axes = [][]float64{floats.ScaleTo(make([]float64, d), 1/length, mean)}
	}
	c := component{frame: costly.Matrix(append([][]float64{mean}, axes...)), across: 1}
	rest := math.Pow(mat.Norm(deviations, 2), 2)
	for _, axis := range axes {
		var along mat.VecDense
		along.MulVec(deviations, mat.NewVecDense(d, axis))
		variance := mat.Dot(&along, &along)
		c.along = append(c.along, max(math.Sqrt(variance), narrowest))
		rest -= variance
	}
	if len(axes) < d {
		c.across = math.Sqrt(max(rest/float64(d-len(axes)), narrowest*narrowest))
	}
	return c
}

// principalAxes returns those whose variances lie outside the range that so many round points would give by chance
// (Marchenko and Pastur).
func principalAxes(deviations *mat.Dense, count float64) (axes [][]float64) {
	var covariance mat.SymDense
	covariance.SymOuterK(1, deviations.T())
	var eigen mat.EigenSym
	if !eigen.Factorize(&covariance, true) {
		return nil
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	variances := eigen.Values(nil)
	usual, chance := variances[len(variances)/2], math.Sqrt(float64(len(variances))/count)
	for j, variance := range variances {
		if !(math.Abs(math.Sqrt(variance/usual)-1) <= chance) {
			axes = append(axes, mat.Col(nil, j, &vectors))
		}
	}
	return axes
}
