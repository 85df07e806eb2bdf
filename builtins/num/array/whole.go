package array

import (
	"math"
	"math/big"
	"slices"
	"sync/atomic"

	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// Whole numbers are stored and computed as doubles. A result that is large enough to have been rounded is computed
// again without rounding, and is an error if no double equals it.

// ExactLimit is the size below which every whole number is a double.
const ExactLimit = 1 << 53

// An InexactError says that an array of type Int cannot hold a result.
type InexactError struct {
	// Value is the result, if that is a single number and was computed.
	Value *big.Int
}

func (*InexactError) Error() string {
	return `a whole number past 2**53 would be rounded in an array: use .astype("double") to accept that, ` +
		"or .tolist() for whole numbers of any size"
}

// A wholeFunc sets z to an operation's exact result, and returns it.
type wholeFunc func(z, x, y *big.Int) *big.Int

func (op *Op) exactly(f wholeFunc) *Op {
	op.whole = f
	return op
}

func wholeSquare(z, x, _ *big.Int) *big.Int { return z.Mul(x, x) }
func wholeRaised(z, x, y *big.Int) *big.Int { return z.Exp(x, y, nil) }

func wholeModulo(z, x, y *big.Int) *big.Int {
	z.Mod(x, y)
	if y.Sign() < 0 && z.Sign() != 0 {
		z.Add(z, y)
	}
	return z
}

func wholeQuotient(z, x, y *big.Int) *big.Int {
	z.Sub(x, wholeModulo(z, x, y))
	return z.Quo(z, y)
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

func allFinite(x []float64) bool {
	return !slices.ContainsFunc(x, func(x float64) bool { return !finite(x) })
}

// setWhole sets z to a finite whole number, and returns it.
func setWhole(z *big.Int, x float64) *big.Int {
	if math.Abs(x) < 1<<63 {
		return z.SetInt64(int64(x))
	}
	big.NewFloat(x).Int(z)
	return z
}

// asDouble returns the double nearest to z, and whether they are equal.
func asDouble(z *big.Int) (float64, bool) {
	x, accuracy := z.Float64()
	return x, accuracy == big.Exact
}

// settle returns the exact value of op(x, y), given its value in double precision, and whether a double holds it.
// Division by zero, and the infinities and NaN that come of it, pass as they are.
func (op *Op) settle(value, x, y float64) (float64, bool) {
	switch {
	case math.Abs(value) < ExactLimit || y == 0 || !finite(x) || !finite(y):
		return value, true
	case !finite(value):
		return value, false
	}
	var numbers [3]big.Int
	return asDouble(op.whole(&numbers[0], setWhole(&numbers[1], x), setWhole(&numbers[2], y)))
}

// runWhole is run for a result of type Int.
func (op *Op) runWhole(out *Array, operands []*Array, kernel func(dst []float64, in [3][]float64)) error {
	var rounded atomic.Bool
	run(out, operands, func(dst []float64, in [3][]float64) {
		kernel(dst, in)
		if euclidean(dst) < ExactLimit {
			return
		}
		for i := 0; i < len(dst) && !rounded.Load(); i++ {
			var exact bool
			dst[i], exact = op.settle(dst[i], in[0][i], in[1][i])
			if !exact {
				rounded.Store(true)
			}
		}
	})
	if rounded.Load() {
		return &InexactError{}
	}
	return nil
}

// ranExactly reports whether no step rounded on the way from whole numbers x to their running results. The
// operation must be one whose result in double precision is the nearest to the exact one.
func (op *Op) ranExactly(results, x []float64) bool {
	if euclidean(results) < ExactLimit {
		return true
	}
	for i := 1; i < len(x); i++ {
		_, exact := op.settle(results[i], results[i-1], x[i])
		if !exact {
			return false
		}
	}
	return true
}

// euclidean returns the norm of x. It is the quickest bound on the elements' sizes.
func euclidean(x []float64) float64 { return math.Sqrt(simd.Dot(x, x)) }

// magnitude returns twice the Euclidean norm of all elements, which leaves room for its own rounding.
func (a *Array) magnitude() float64 { return 2 * foldAll(a, euclidean) }

// sumBound bounds every partial sum, by the Cauchy-Schwarz inequality.
func sumBound(a, sums *Array) float64 {
	return math.Sqrt(float64(a.Size()/sums.Size())) * a.magnitude()
}

// productBound bounds every partial product that matters: they only grow, until a zero makes the result exact.
func productBound(_, products *Array) float64 { return products.magnitude() }

func wholeSum(x []float64) *big.Int {
	const roomy = 1 << 62 // two numbers below it add up within an int64
	total, term := new(big.Int), new(big.Int)
	var part int64
	for _, value := range x {
		if math.Abs(value) >= roomy {
			total.Add(total, setWhole(term, value))
			continue
		}
		part += int64(value)
		if part >= roomy || part <= -roomy {
			total.Add(total, term.SetInt64(part))
			part = 0
		}
	}
	return total.Add(total, term.SetInt64(part))
}

// wholeProduct returns nil for a product too long to compute at once.
func wholeProduct(x []float64) *big.Int {
	const mostBits = 1 << 16 // the time grows as its square
	if slices.Contains(x, 0) {
		return new(big.Int)
	}
	total, factor := big.NewInt(1), new(big.Int)
	for _, value := range x {
		switch {
		case value == -1:
			total.Neg(total)
		case value != 1:
			total.Mul(total, setWhole(factor, value))
		}
		if total.BitLen() > mostBits {
			return nil
		}
	}
	return total
}

// settleAll replaces each element of out by its exact value. The function gives nil for one that is too large.
func settleAll(out *Array, mayBeRounded func(i int) bool, exact func(i int) *big.Int) error {
	var failure atomic.Pointer[InexactError]
	par.Ranges(out.Size(), blockSize, func(lo, hi int) {
		for i := lo; i < hi && failure.Load() == nil; i++ {
			if !mayBeRounded(i) {
				continue
			}
			value := exact(i)
			fits := false
			if value != nil {
				out.doubles[i], fits = asDouble(value)
			}
			if !fits {
				failure.Store(&InexactError{Value: value})
			}
		}
	})
	switch {
	case failure.Load() == nil:
		return nil
	case out.Axes() > 0:
		return &InexactError{}
	}
	return failure.Load()
}

// settle makes out, the reduction of a in double precision, exact.
func (r Reduction) settle(out, a *Array, axis int) error {
	if a.Size() == 0 || r.bound(a, out) < ExactLimit {
		return nil
	}
	lanes, err := a.lastAxis(axis)
	if err != nil {
		return err
	}
	values := lanes.Floats()
	n := a.Size() / out.Size()
	lane := func(i int) []float64 { return values[i*n:][:n] }
	mayBeRounded := func(i int) bool { return allFinite(lane(i)) }
	return settleAll(out, mayBeRounded, func(i int) *big.Int { return r.whole(lane(i)) })
}
