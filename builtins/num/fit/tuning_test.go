package fit

import (
	"encoding/gob"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/numtest"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/region"
)

// This is how the constants of the assessment were chosen:
//
//	python scripts/bench/fit_cases.py cases --halves tune
//	go test ./builtins/num/fit -v -timeout 0 -run Tuning -cases $PWD/cases/tune -descend
//
// Each case is fitted once, and its evidence is stored beside it. The assessment is then replayed on that.
var (
	casesFlag   = flag.String("cases", "", "a folder of cases to tune on")
	matchFlag   = flag.String("match", "", "only the cases whose names match this")
	setFlag     = flag.String("set", "{}", "other constants, as JSON")
	descendFlag = flag.Bool("descend", false, "search for better constants")
)

type benchmarkCase struct {
	X, T           [][]float64
	Y, Truth, Runs []float64
	Bad            []int
	Peer           float64 // its error; 1 marks measured data, which have neither a peer nor a truth without noise
}

// A replay is a case's evidence, and what its finalists make of the test points.
type replay struct {
	Name        string
	Evidence    *evidence
	Names       []string
	Tests       [][]prediction // by finalist and copy
	Inputs      *mat.Dense
	Truth, Runs []float64
	Peer        float64
	Notes       string
}

func matrixOf(rows [][]float64) *mat.Dense {
	return mat.NewDense(len(rows), len(rows[0]), slices.Concat(rows...))
}

func recordCase(t *testing.T, path string) *replay {
	var c benchmarkCase
	if err := json.Unmarshal(numtest.Must(os.ReadFile(path))(t), &c); err != nil {
		t.Fatal(err)
	}
	X, T := matrixOf(c.X), matrixOf(c.T)
	r := &replay{Name: strings.TrimSuffix(filepath.Base(path), ".json"), Truth: c.Truth, Runs: c.Runs, Peer: c.Peer}
	var finalists []*candidate
	o := Options{Families: families, Effort: 1}
	o.observe = func(e *evidence, last []*candidate) { r.Evidence, finalists = e, last }
	began := time.Now()
	s := numtest.Must(Fit(t.Context(), X, mat.NewDense(len(c.Y), 1, c.Y), o))(t)
	r.Notes = fmt.Sprintf("%4.1f s", time.Since(began).Seconds())
	if !slices.Equal(s.Reports[0].Outliers, slices.Sorted(slices.Values(c.Bad))) {
		r.Notes += fmt.Sprint(" outliers ", s.Reports[0].Outliers, " for ", c.Bad)
	}
	r.Notes += relationsOf(s.Region)
	for _, finalist := range finalists {
		var predictions []prediction
		for _, final := range finalist.copies {
			predictions = append(predictions, numtest.Must(final.member().predict(t.Context(), T))(t))
		}
		r.Tests, r.Names = append(r.Tests, predictions), append(r.Names, finalist.copies[0].name())
	}
	r.Inputs = standardInputs(s.Region, T)
	floats.Scale(1/s.blends()[0].Unit, r.Truth)
	floats.Scale(1/s.blends()[0].Unit, r.Runs)
	return r
}

func relationsOf(r *region.Region) (text string) {
	for _, relation := range r.Relations {
		text += fmt.Sprintf(" x%d from %v", relation.Input, relation.From)
	}
	return text
}

func replayOf(t *testing.T, path string) *replay {
	stored, r := strings.TrimSuffix(path, ".json")+".gob", &replay{}
	if file, err := os.Open(stored); err == nil {
		defer file.Close()
		if err := gob.NewDecoder(file).Decode(r); err != nil {
			t.Fatal(err)
		}
		return r
	}
	r = recordCase(t, path)
	file := numtest.Must(os.Create(stored))(t)
	defer file.Close()
	if err := gob.NewEncoder(file).Encode(r); err != nil {
		t.Fatal(err)
	}
	return r
}

// An outcome is how the assessment did on a case. Errors are over the truth's standard deviation.
type outcome struct {
	*verdict
	error, gain, ratio, coverage, score float64
}

func (r *replay) outcome(constants tuning) outcome {
	const floor = 1e-12
	v := r.Evidence.assess(constants)
	var members []prediction
	for _, at := range v.members {
		members = append(members, r.Tests[at[0]][at[1]])
	}
	p, spread := v.calibration.calibrate(v.calibration.mix(members), r.Inputs), stat.PopStdDev(r.Truth, nil)
	o := outcome{verdict: v, error: max(floor, rms(difference(p.Mean, r.Truth))/spread)}
	o.gain, o.ratio = min(100, r.Peer/o.error), max(floor, v.rmse/spread)/o.error
	if r.Peer == 1 {
		o.gain, o.ratio = min(100/o.error, 1e6), 1
	}
	halfWidth := v.calibration.halfWidth(0.95)
	for i, run := range r.Runs {
		reach := max(halfWidth*math.Sqrt(p.Variance[i]+p.Noise[i]), floor*spread)
		overshoot := max(0, math.Abs(run-p.Mean[i])-reach)
		if overshoot == 0 {
			o.coverage += 1 / float64(len(r.Runs))
		}
		o.score += (2*reach + 40*overshoot) / spread / float64(len(r.Runs))
	}
	return o
}

// loss adds up what we want to be small: the error, the estimate's distance from it, and the interval score.
func (o outcome) loss() float64 {
	miss := math.Log(o.ratio)
	if miss < 0 {
		miss *= 1.3 // too low is worse
	}
	behind := max(0, -math.Log(o.gain))
	return -math.Log(o.gain) + 2*behind + 0.5*min(miss*miss, 1+math.Abs(miss)) +
		0.3*math.Log(o.score/math.Hypot(o.error, o.noise)) + 3*max(0, 0.9-o.coverage)
}

func outcomesOf(replays []*replay, constants tuning) (outcomes []outcome, loss float64) {
	outcomes = make([]outcome, len(replays))
	par.For(len(replays), func(i int) { outcomes[i] = replays[i].outcome(constants) })
	for i, o := range outcomes {
		weight := 1.0
		if replays[i].Peer == 1 { // a few percent matter there
			weight = 6
		}
		loss += weight * o.loss() / float64(len(replays))
	}
	return outcomes, loss
}

// descend changes one constant at a time, by steps too coarse to fit chance, while that clearly helps.
func descend(replays []*replay, constants tuning) tuning {
	const clearly = 0.003
	_, least := outcomesOf(replays, constants)
	for improved := true; improved; {
		improved = false
		for field := range reflect.TypeFor[tuning]().NumField() {
			for _, factor := range []float64{1.5, 1 / 1.5} {
				trial := constants
				value := reflect.ValueOf(&trial).Elem().Field(field)
				value.SetFloat(value.Float() * factor)
				if _, loss := outcomesOf(replays, trial); loss < least-clearly {
					constants, least, improved = trial, loss, true
				}
			}
		}
		fmt.Printf("loss %.3f with %+.3v\n", least, constants)
	}
	return constants
}

func (r *replay) describe(o outcome) {
	fmt.Printf("%-32s error %.1e gain %6.2f estimate %6.2fx covers %.2f %s\n",
		r.Name, o.error, o.gain, o.ratio, o.coverage, r.Notes)
	if *matchFlag == "" {
		return
	}
	spread := stat.PopStdDev(r.Truth, nil)
	for k, s := range r.Evidence.standings(tuned) {
		values := make([]float64, len(r.Truth))
		for i, p := range r.Tests[k] {
			floats.AddScaled(values, s.copyWeights[i], p.Mean)
		}
		size := func(variance float64) float64 { return math.Sqrt(variance) / spread }
		fmt.Printf("    %.2f true %.1e held %.1e claims %.1e noise %.1e scale %7.2g %s\n",
			o.weights[k], rms(difference(values, r.Truth))/spread, size(s.held), size(s.variance), size(s.noise),
			math.Sqrt(s.scale), r.Names[k])
	}
}

func TestTuning(t *testing.T) {
	if *casesFlag == "" {
		t.Skip("it needs -cases")
	}
	var replays []*replay
	for _, path := range numtest.Must(filepath.Glob(*casesFlag + "/*.json"))(t) {
		if regexp.MustCompile(*matchFlag).MatchString(filepath.Base(path)) {
			replays = append(replays, replayOf(t, path))
		}
	}
	constants := tuned
	if err := json.Unmarshal([]byte(*setFlag), &constants); err != nil {
		t.Fatal(err)
	}
	if *descendFlag {
		constants = descend(replays, constants)
	}
	outcomes, loss := outcomesOf(replays, constants)
	var gains, measured []float64
	within, covered := 0, 0
	for i, o := range outcomes {
		replays[i].describe(o)
		if replays[i].Peer == 1 {
			measured = append(measured, o.error)
			continue
		}
		gains = append(gains, o.gain)
		if o.ratio > 1.0/3 && o.ratio < 3 {
			within++
		}
		if o.coverage >= 0.85 {
			covered++
		}
	}
	fmt.Printf("loss %.3f; error on measured data %.4f", loss, stat.GeometricMean(measured, nil))
	if gains == nil {
		fmt.Println()
		return
	}
	fmt.Printf("; gain %.2f, least %.2f; of %d, the estimate is within 3x in %d and intervals cover in %d\n",
		stat.GeometricMean(gains, nil), slices.Min(gains), len(gains), within, covered)
	if slices.Min(gains) < 0.5 {
		t.Error("a fit is over 2x behind the peer")
	}
}
