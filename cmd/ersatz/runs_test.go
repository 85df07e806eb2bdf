package main

import (
	"os"
	"regexp"
	"testing"
)

// TestTablesOfRuns takes generated tables with the faults of real ones through the scripts.
func TestTablesOfRuns(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/runs")); err != nil {
		t.Fatal(err)
	}
	expect := func(patterns []string, args ...string) {
		t.Helper()
		printed := output(t, command(t, dir, args...))
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(printed) {
				t.Errorf("%v does not print %s:\n%s", args, pattern, printed)
			}
		}
	}
	check := func(code string) { expect(nil, "-c", code) }

	// Run 1038, on line 39, is 6 K too high. Mass and Stress are results.
	expect([]string{`"Run" numbers the runs`, `"Mass" is determined by "Length"`, `Set aside.*: line 39\.`},
		"run", "fit", "--data", "fins.csv", "--target", "T", "--effort", "0.01")
	expect([]string{`\n\nT: RMSE 0\.0\d+, R² (above )?0\.9999\d*\nWarning`, `Material +0\.1`},
		"run", "fit", "--data", "fins.csv", "--target", "T", "--ignore", "Mass,Stress", "--effort", "0.3")
	check(`model, truth = io.read("fins.safetensors"), io.read("fins-truth.csv")
assert.lt(sqrt(mean((model(truth) - truth["T"])**2)), 0.01)
assert.close(uq.moments(model).mean, mean(truth["T"]), atol=1)`)
	expect([]string{`T: RMSE 0?[01]\.?\d*, R² 0\.[6-8]\d*, with noise`},
		"run", "fit", "--data", "fins.csv", "--target", "T", "--ignore", "Mass,Stress,Material", "--effort", "0.01")

	// ratio is a b / c in every run, to three digits.
	expect([]string{`"ratio" follows "a", "b" and "c"`, `(?m)^speed +0\.9`},
		"run", "fit", "--data", "hull.csv", "--effort", "0.03")
	check(`assert.true(io.read("hull.safetensors").predict([2.5, 2.5, 1.7, 8, 0.3]).outside)`)

	// No run has a = 0, where the equation's own peak is 0.643.
	expect(nil, "run", "fit", "--data", "duffing.csv", "--target", "peak", "--ignore", "xend", "--bounds", "a=0:4",
		"--effort", "0.1")
	check(`assert.close(io.read("duffing.safetensors")([1, 0.7, 5, 0, 2]), 0.643, atol=0.02)`)
}
