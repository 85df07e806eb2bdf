package sample

import (
	"context"
	"fmt"
	"math/big"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/par"
)

// MaxHaltonInputs is the largest dimension of a Halton sequence.
const MaxHaltonInputs = 1000

// Halton is the Halton sequence. With a generator, each digit goes through a random permutation (Owen,
// 2017), which breaks up the lines that the plain sequence draws in high dimensions.
func Halton(rng *rand.Rand) Design {
	return func(ctx context.Context, U *mat.Dense) error {
		raw := U.RawMatrix()
		if raw.Cols > MaxHaltonInputs {
			return fmt.Errorf("there are Halton points in up to %d dimensions, not %d", MaxHaltonInputs, raw.Cols)
		}
		var primes []int
		for n := 2; len(primes) < raw.Cols; n++ {
			if big.NewInt(int64(n)).ProbablyPrime(0) {
				primes = append(primes, n)
			}
		}
		var seed uint64
		if rng != nil {
			seed = rng.Uint64()
		}
		return par.Try(ctx, raw.Cols, func(j int) error {
			var stream *rand.Rand
			if rng != nil {
				stream = Source(seed + uint64(j))
			}
			for i, u := range radicalInverses(raw.Rows, primes[j], stream) {
				raw.Data[i*raw.Stride+j] = u
			}
			return nil
		})
	}
}

// radicalInverses returns the first m numbers of van der Corput's sequence. Each further digit copies the
// numbers so far, once for each of its values.
func radicalInverses(m, base int, rng *rand.Rand) []float64 {
	u := make([]float64, m)
	place := 1.0
	for known := 1; known < m; known *= base {
		place /= float64(base)
		var digits []int
		if rng != nil {
			digits = rng.Perm(base)
		}
		for digit := min(base-1, (m-1)/known); digit >= 0; digit-- {
			shift := float64(digit) * place
			if rng != nil {
				shift = float64(digits[digit]) * place
			}
			for i := range min(known, m-digit*known) {
				u[digit*known+i] = u[i] + shift
			}
		}
	}
	if rng != nil { // all further digits are zero, and scramble to the same random number
		tail := rng.Float64() * place
		for i := range u {
			u[i] += tail
		}
	}
	return u
}
