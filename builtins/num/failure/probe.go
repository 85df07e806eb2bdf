package failure

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/linalg"
)

// probe adds so many points at which a region may hide: taken to be safe, far from all runs, and so far out that a
// region beyond them would add little to the probability.
func (l *learner) probe(ctx context.Context, probability float64, chosen [][]float64, count int) ([][]float64, error) {
	const failing = 0.25 // the merit of a point that is taken to fail or to give no value, over that of another
	const extreme = 3    // and of one that first takes an input to the edge, as many failures depend on few inputs
	if count == 0 {
		return chosen, nil
	}
	edge := edgeOf(probability)
	candidates := l.outskirts(edge)
	safety, _, err := l.judge(ctx, costly.Matrix(candidates))
	if err != nil {
		return nil, err
	}
	for range count {
		merits, others := make([]float64, len(candidates)), slices.Concat(l.tried, chosen)
		for i, z := range candidates {
			merits[i] = math.Inf(1)
			for _, other := range others {
				merits[i] = min(merits[i], squaredDistance(z, other))
			}
			merits[i] *= max(l.chance(z), failing)
			if safety[i] < 0 {
				merits[i] *= failing
			}
			if isFirstAtEdge(z, others, edge) {
				merits[i] *= extreme
			}
		}
		i := l.best(candidates, merits, chosen)
		if i < 0 {
			break
		}
		chosen = append(chosen, candidates[i])
	}
	return chosen, nil
}

// edgeOf returns the distance of a plane beyond which there lies little, beside a probability that may be 0.
func edgeOf(probability float64) float64 {
	const little, rarest = 0.05, 1e-9
	if probability == 0 {
		probability = rarest
	}
	return Index(little * max(probability, rarest*rarest))
}

// isFirstAtEdge reports whether z has a score near the edge, where none of the others has that one.
func isFirstAtEdge(z []float64, others [][]float64, edge float64) bool {
	const near = 0.9
	for j, score := range z {
		reaches := func(other []float64) bool { return other[j]*math.Copysign(1, score) >= near*edge }
		if reaches(z) && !slices.ContainsFunc(others, reaches) {
			return true
		}
	}
	return false
}

// outskirts returns points in random directions, most of them far out, and for each input one at either edge. No score
// is beyond the edge.
func (l *learner) outskirts(edge float64) (points [][]float64) {
	const directions = 256
	const inner = 4      // of so many points, one is further in
	const farthest = 1.6 // times the edge
	const growth = 0.4   // the power of the number of inputs by which the radius grows up to that
	d := l.scores()
	// With more inputs a direction is further from any other, and a point must be further out to pass the same plane.
	radius := edge * max(1, min(math.Pow(float64(d)/2, growth), farthest))
	stretch := func(z []float64, length float64) {
		if norm := linalg.Norm(z); norm > 0 {
			floats.Scale(min(length/norm, edge/floats.Norm(z, math.Inf(1))), z)
		}
	}
	random := l.searcherAt(0).draw(directions+2*d, 1)
	for i := range directions {
		z := random.RawRowView(i)
		stretch(z, radius)
		if i%inner == 0 {
			floats.Scale(math.Sqrt(l.rng.Float64()), z)
		}
		points = append(points, z)
	}
	for i := range 2 * d {
		z := random.RawRowView(directions + i)
		z[i/2] = 0
		stretch(z, math.Sqrt(max(0, radius*radius-edge*edge)))
		z[i/2] = edge * float64(1-2*(i%2))
		points = append(points, z)
	}
	return points
}
