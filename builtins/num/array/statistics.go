package array

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"ersatz/builtins/num/accurate"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/simd"
)

// Floating returns the type of a mean of the array.
func (a *Array) Floating() DType { return floating(a.DType) }

// Mean averages over an axis.
func Mean(a *Array, axis int) (*Array, error) {
	means, err := average(a, axis, 0)
	if err != nil {
		return nil, err
	}
	if !allFinite(means.doubles) { // perhaps only the sum overflowed
		return Summarise(a, axis, a.Floating(), func(x []float64) float64 {
			scaled, exponent := normalised(x)
			return math.Ldexp(sum(scaled)/float64(len(x)), exponent)
		})
	}
	return result(a.Floating(), means.doubles, means.Shape...), nil
}

// average returns, in double precision, the sums over an axis divided by its length less ddof.
func average(a *Array, axis int, ddof float64) (*Array, error) {
	if a.Size() == 0 {
		return nil, errEmpty
	}
	totals, err := Sum.reduce(a, axis, Double)
	if err != nil {
		return nil, err
	}
	count := float64(a.Size() / totals.Size())
	return Divide.Apply(totals, Scalar(Double, max(0, count-ddof)))
}

// normalised returns x / 2^exponent, whose largest element is near 1 in size.
func normalised(x []float64) (scaled []float64, exponent int) {
	const most = 1022 // 2^most and its reciprocal are both normal numbers
	_, exponent = math.Frexp(max(Max.fold(x), -Min.fold(x)))
	exponent = min(max(exponent, -most), most)
	scaled = make([]float64, len(x))
	simd.Scale(scaled, x, math.Ldexp(1, -exponent))
	return scaled, exponent
}

// Variance returns the mean squared deviation over an axis, dividing by its length less ddof.
func Variance(a *Array, axis int, ddof float64) (*Array, error) {
	return spread(a, axis, ddof, func(variance float64, exponent int) float64 {
		return math.Ldexp(variance, 2*exponent)
	})
}

// StandardDeviation returns the square root of the variance, even where that is too large or small to hold.
func StandardDeviation(a *Array, axis int, ddof float64) (*Array, error) {
	return spread(a, axis, ddof, func(variance float64, exponent int) float64 {
		return math.Ldexp(math.Sqrt(variance), exponent)
	})
}

var squaredDifference = binary(floating, nil).with2(squareDifference, squareDifference)

func squareDifference[T simd.Float](dst, x, y []T) {
	simd.Sub(dst, x, y)
	square(dst, dst)
}

// spread returns a measure of each lane along an axis, from the variance of the lane divided by 2^exponent.
func spread(a *Array, axis int, ddof float64, measure func(variance float64, exponent int) float64) (*Array, error) {
	means, err := Mean(a, axis)
	if err != nil {
		return nil, err
	}
	centres := means.Floats()
	if axis != AllAxes {
		means = means.InsertAxis((axis + a.Axes()) % a.Axes())
	}
	squares, err := squaredDifference.Apply(a, means)
	if err != nil {
		return nil, err
	}
	variances, err := average(squares, axis, ddof)
	if err != nil {
		return nil, err
	}
	values := variances.doubles
	for i, variance := range values {
		if !reliable(a.Floating(), variance, centres[i]) {
			return Summarise(a, axis, a.Floating(), func(x []float64) float64 {
				return measure(scaledVariance(x, ddof))
			})
		}
		values[i] = measure(variance, 0)
	}
	return result(a.Floating(), values, variances.Shape...), nil
}

// reliable reports whether a variance from squares in precision t has lost nothing to overflow, to underflow, or to
// the rounding of its mean, which adds the square of its own error.
func reliable(t DType, variance, mean float64) bool {
	epsilon, leastNormal := 0x1p-52, 0x1p-1022
	if t == Single {
		epsilon, leastNormal = 0x1p-23, 0x1p-126
	}
	return finite(variance) && variance > leastNormal/epsilon && variance > epsilon*mean*mean
}

// scaledVariance returns the variance of x / 2^exponent.
func scaledVariance(x []float64, ddof float64) (variance float64, exponent int) {
	deviations, exponent := normalised(x)
	n := float64(len(x))
	for range 2 { // the second pass removes the error of the mean
		floats.AddConst(-sum(deviations)/n, deviations)
	}
	return simd.Dot(deviations, deviations) / max(0, n-ddof), exponent
}

// Norm returns the vector norm of the given order over an axis.
func Norm(a *Array, order float64, axis int) (*Array, error) {
	if !(order >= 0) {
		return nil, fmt.Errorf("ord must not be negative, got %v", order)
	}
	lanes, err := a.lastAxis(axis)
	if err != nil {
		return nil, err
	}
	return mapLanes(lanes, a.Floating(), 0, func(dst, x []float64) { dst[0] = laneNorm(x, order) })
}

func laneNorm(x []float64, order float64) float64 {
	switch {
	case order == 2:
		return linalg.Norm(x)
	case order == 0:
		return float64(floats.Count(func(x float64) bool { return x != 0 }, x))
	case slices.ContainsFunc(x, math.IsNaN):
		return math.NaN()
	case order == 1:
		return floats.Norm(x, 1)
	}
	largest := floats.Norm(x, math.Inf(1))
	if largest == 0 || !finite(largest) || !finite(order) {
		return largest
	}
	total := 0.0
	for _, value := range x {
		total += math.Pow(math.Abs(value)/largest, order) // the root undoes what error the power adds
	}
	return largest * accurate.Pow(total, 1/order)
}
