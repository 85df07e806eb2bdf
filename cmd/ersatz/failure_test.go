package main

import (
	"regexp"
	"testing"
)

// The stress is 10 times a load that is normal about 5, so it passes 65 with the probability of three deviations.
func TestTheFailureScript(t *testing.T) {
	dir := t.TempDir()
	output(t, command(t, dir, "-c", `load_ = linspace(2, 8, 20)
runs = table({"Load": load_, "Stress": 10 * load_})
io.write("runs.csv", runs)
io.write("model.safetensors", fit(runs, "Stress", quiet=True))`))
	want := regexp.MustCompile(`(?s)Stress above 65\n.*Probability 0\.0013[3-7].*index 3\.00.*\n *6\.5`)
	for _, source := range [][]string{{"--data", "runs.csv"}, {"--model", "model.safetensors"}} {
		printed := output(t, command(t, dir, "run", "failure", source[0], source[1], "--target", "stress",
			"--above", "65", "--bounds", "load=normal:5:0.5"))
		if !want.MatchString(printed) {
			t.Errorf("with %s it prints\n%s", source[0], printed)
		}
	}
}
