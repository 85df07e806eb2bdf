package failure

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/costly"
	"ersatz/builtins/num/linalg"
)

// A Region is a part of the inputs where there is failure.
type Region struct {
	Point  []float64 // its design point: the failure whose scores are nearest the origin
	Scores []float64
	Share  float64 // roughly, of the probability
}

// regionsOf returns those that hold some failures of a problem.
func (s searcher) regionsOf(ctx context.Context, p Problem, failures weighted) ([]Region, error) {
	var regions []Region
	total := 0.0
	for _, cluster := range failures.clusters(s.rng, mostClusters) {
		start := slices.MinFunc(cluster.points, byLength)
		start, err := s.nearestFailure(ctx, start, [][]float64{cluster.mean()})
		if err != nil {
			return nil, err
		}
		regions = append(regions, Region{Scores: start, Share: cluster.total()})
		total += cluster.total()
	}
	regions, err := s.merge(ctx, regions)
	for k := 0; k < len(regions) && err == nil; k++ {
		regions[k].Scores, err = s.polish(ctx, regions[k].Scores)
	}
	if err != nil {
		return nil, err
	}
	regions, err = s.merge(ctx, regions)
	for k, r := range regions {
		regions[k].Share /= total
		regions[k].Point = p.pointsAt(costly.Matrix([][]float64{r.Scores})).RawRowView(0)
	}
	slices.SortStableFunc(regions, func(a, b Region) int { return cmp.Compare(b.Share, a.Share) })
	return regions, err
}

// merge joins each region to a likelier one if the way between their points lies in failure, or nearly so.
func (s searcher) merge(ctx context.Context, regions []Region) (merged []Region, _ error) {
	const outward = 1.03 // since the points lie on the very limit
	const near = 0.5     // in scores
	slices.SortStableFunc(regions, func(a, b Region) int { return byLength(a.Scores, b.Scores) })
next:
	for _, r := range regions {
		for k, other := range merged {
			between := []float64{0.25, 0.5, 0.75}
			way := mat.NewDense(len(between), s.d, nil)
			way.Apply(func(i, j int, _ float64) float64 {
				return outward * (between[i]*r.Scores[j] + (1-between[i])*other.Scores[j])
			}, way)
			margins, err := s.margin(ctx, way)
			if err != nil {
				return nil, err
			}
			if slices.Max(margins) < 0 || squaredDistance(r.Scores, other.Scores) < near*near {
				merged[k].Share += r.Share
				continue next
			}
		}
		merged = append(merged, r)
	}
	return merged, nil
}

// polish moves a failure toward the origin. It tries the direction of steepest descent, as FORM does, and random ones
// for a limit that has no slope.
func (s searcher) polish(ctx context.Context, z []float64) ([]float64, error) {
	const iterations, tries, shrink = 20, 8, 0.8
	step := 1 / math.Sqrt(float64(s.d))
	for range iterations {
		downhill, err := s.downhill(ctx, z)
		if err != nil {
			return nil, err
		}
		directions := [][]float64{z}
		for _, share := range []float64{1, 0.3, 0.1} {
			turned := floats.ScaleTo(make([]float64, s.d), 1-share, z)
			floats.AddScaled(turned, share*linalg.Norm(z), downhill)
			directions = append(directions, turned)
		}
		for range tries {
			nearby := s.draw(1, step).RawRowView(0)
			floats.Add(nearby, z)
			directions = append(directions, nearby)
		}
		if z, err = s.nearestFailure(ctx, z, directions); err != nil {
			return nil, err
		}
		step *= shrink
	}
	return z, nil
}

// downhill returns the unit vector along which the margin falls fastest, or 0 if there is none.
func (s searcher) downhill(ctx context.Context, z []float64) ([]float64, error) {
	const step = 1e-3
	points := costly.Matrix(slices.Repeat([][]float64{z}, s.d+1))
	for j := range z {
		points.Set(j, j, z[j]+step)
	}
	margins, err := s.margin(ctx, points)
	if err != nil {
		return nil, err
	}
	rises := margins[:s.d]
	floats.AddConst(-margins[s.d], rises)
	if length := linalg.Norm(rises); length > 0 && length < math.Inf(1) {
		return floats.ScaleTo(rises, -1/length, rises), nil
	}
	return make([]float64, s.d), nil
}

// nearestFailure returns z, or a failure in one of some directions that is nearer the origin.
func (s searcher) nearestFailure(ctx context.Context, z []float64, directions [][]float64) ([]float64, error) {
	var candidates [][]float64
	for _, direction := range directions {
		stretch := linalg.Norm(z) / max(linalg.Norm(direction), linalg.Epsilon)
		for _, cut := range []float64{1, 0.5, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0001} {
			candidates = append(candidates, floats.ScaleTo(make([]float64, s.d), (1-cut)*stretch, direction))
		}
	}
	Z := costly.Matrix(candidates)
	margins, err := s.margin(ctx, Z)
	return slices.MinFunc(append(rowsOf(Z, atMost(margins, belowZero)), z), byLength), err
}
