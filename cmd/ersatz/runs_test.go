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

// TestTablesOfCurves names many outputs in each of the ways that the scripts take.
func TestTablesOfCurves(t *testing.T) {
	dir := t.TempDir()
	run := func(pattern string, args ...string) {
		t.Helper()
		printed := output(t, command(t, dir, args...))
		if !regexp.MustCompile(pattern).MatchString(printed) {
			t.Errorf("%v does not print %s:\n%s", args, pattern, printed)
		}
	}
	run("", "-c", `X, t = sample.latin(30, 2, seed=1), linspace(0, 1, 20)
Y = X[:, :1] * t + X[:, 1:]**2 * t**2 + 1
Y[4, 3:9] = nan
names = ["p_%d" % k for k in range(20)]
io.write("runs.csv", table(hstack([X, Y]), ["a", "b"] + names))
io.write("inputs.csv", table(X, ["a", "b"]))
io.write("outputs.npy", Y)
io.write("new.csv", table({"a": [0.5], "b": [-0.5]}))`)
	const fitted = `(?s)29 runs of .*\(20 columns\) from a, b.*fitted through 2 of them.*above 0\.999999`
	run(`"p_3", .*"p_8" are empty or not finite on line 6.*\n`+fitted,
		"run", "fit", "--data", "runs.csv", "--target", "P_*")
	run(fitted, "run", "fit", "--data", "runs.csv", "--target", "p_0:p_19")
	run(fitted, "run", "fit", "--data", "inputs.csv", "--outputs", "outputs.npy")
	run("Wrote curve.c", "run", "export", "--model", "runs.safetensors", "--output", "curve.c")
	run("Wrote 1 rows", "run", "predict", "--model", "runs.safetensors", "--data", "new.csv")
	if _, err := os.Stat(dir + "/new-predicted.png"); err != nil {
		t.Error(err)
	}
	run("", "run", "predict", "--model", "inputs.safetensors", "--data", "new.csv", "--target", "y19:y20",
		"--outputs", "ends.csv", "--output", "flags.csv")
	run("", "-c", `assert.close(io.read("new-predicted.csv")["p_19"], [1.75])
assert.eq(io.read("ends.csv").columns, ["y19", "y19_low", "y19_high", "y20", "y20_low", "y20_high"])
assert.close(io.read("ends.csv")["y20"], [1.75])`)
}
