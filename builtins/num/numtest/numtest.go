// Package numtest has what the tests of several packages share.
package numtest

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"ersatz/builtins/num/simd"
)

// Random returns a seeded generator.
func Random(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 1)) }

// Normal returns n standard normal numbers.
func Normal[T simd.Float](rng *rand.Rand, n int) []T {
	x := make([]T, n)
	for i := range x {
		x[i] = T(rng.NormFloat64())
	}
	return x
}

// Uniform returns n numbers uniform on (-1, 1).
func Uniform(rng *rand.Rand, n int) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = 2*rng.Float64() - 1
	}
	return x
}

// Close fails the test unless each element of got is within tol (1 + |want|) of want. NaN never passes.
func Close[T simd.Float](t testing.TB, what string, got []T, want []float64, tol float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%s: got %d values, want %d", what, len(got), len(want))
	}
	for i, w := range want {
		if !(math.Abs(float64(got[i])-w) <= tol*(1+math.Abs(w))) {
			t.Fatalf("%s[%d] = %v, want %v within %g", what, i, got[i], w, tol)
		}
	}
}

// Near is Close for one number.
func Near(t testing.TB, what string, got, want, tol float64) {
	t.Helper()
	Close(t, what, []float64{got}, []float64{want}, tol)
}

// Must returns a function that fails a test on err and otherwise gives back value.
func Must[T any](value T, err error) func(t testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Refused fails the test unless err mentions want.
func Refused(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one that says %q", err, want)
	}
}

// EachLevel runs a subtest for every instruction set of this machine.
func EachLevel(t *testing.T, test func(t *testing.T)) {
	for _, level := range simd.Levels() {
		t.Run(level.String(), func(t *testing.T) {
			defer simd.Use(simd.Use(level))
			test(t)
		})
	}
}

// WithThreads returns the result of f on n threads.
func WithThreads[T any](n int, f func() T) T {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(n))
	return f()
}

// Reference returns the path of a file among the outside reference values, which are kept in
// shared/reference beside the checkout. Without them the test is skipped, or fails in CI.
func Reference(t testing.TB, name string) string {
	t.Helper()
	path, found := findReference(t, name)
	if !found {
		t.Skip("the reference files are not beside the checkout")
	}
	return path
}

// ReferenceOr is Reference for a test that has a smaller copy to fall back on.
func ReferenceOr(t testing.TB, name, fallback string) string {
	t.Helper()
	path, found := findReference(t, name)
	if !found {
		return fallback
	}
	return path
}

func findReference(t testing.TB, name string) (path string, found bool) {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path = filepath.Join(filepath.Dir(here), "../../../../shared/reference", name)
	_, err := os.Stat(path)
	if err != nil && os.Getenv("ERSATZ_NEED_REFERENCE") != "" {
		t.Fatal(err)
	}
	return path, err == nil
}

// ReadJSON decodes a file into value.
func ReadJSON(t testing.TB, path string, value any) {
	t.Helper()
	text := Must(os.ReadFile(path))(t)
	if err := json.Unmarshal(text, value); err != nil {
		t.Fatal(err)
	}
}
