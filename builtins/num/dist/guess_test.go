package dist

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/numtest"
)

func TestGuessFindsRoundBounds(t *testing.T) {
	for m, box := range map[int]Joint{
		30: Cube(2), 100: Cube(15), 200: slices.Repeat(Joint{Uniform{-math.Pi, math.Pi}}, 3),
		60:  {Uniform{0, 1e-9}, Uniform{0, 1}, Uniform{0, 1e8}},
		300: {Uniform{0.05, 0.15}, Uniform{30, 60}},
	} {
		right := 0
		for seed := range uint64(100) {
			rng, X := numtest.Random(seed), mat.NewDense(m, len(box), nil)
			X.Apply(func(_, j int, _ float64) float64 { return box[j].Quantile(rng.Float64()) }, X)
			guess := Guess(X)
			if err := guess.CheckInside(X); err != nil {
				t.Fatal(err)
			}
			if guess.Equal(box) {
				right++
			}
		}
		t.Log(m, right)
		if right < 90 {
			t.Errorf("%v from %d points: right in %d of 100", box, m, right)
		}
	}
}
