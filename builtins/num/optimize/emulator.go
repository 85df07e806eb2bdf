package optimize

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
)

// A bend names a monotone map of a criterion, after which a process may suit it better. A logarithm from just below the
// least value tames steep walls, and one from just above the greatest opens out narrow wells.
type bend struct {
	side float64 // 1 from below, -1 from above, and 0 for no logarithm
	gap  float64 // from the extreme value to the logarithm's pole, over the distance from there to the median
}

var bends = []bend{{}, {1, 1}, {1, 0.1}, {1, 0.01}, {-1, 0.3}, {-1, 0.02}}

// A warp is a bend that is placed on some values, and then scales them to size 1.
type warp struct{ side, pole, centre, spread float64 }

// place returns the warp for some values and a level that it must also cover, and the logarithm of its Jacobian.
func (b bend) place(y []float64, level float64) (w warp, logJacobian float64) {
	sorted := slices.Sorted(slices.Values(y))
	least, median, greatest := min(sorted[0], level), sorted[len(y)/2], max(sorted[len(y)-1], level)
	extreme := least
	if b.side < 0 {
		extreme = greatest
	}
	reach := cmp.Or(math.Abs(median-extreme), greatest-least, 1)
	w = warp{side: b.side, pole: extreme - b.side*b.gap*reach, spread: 1}
	w.centre, w.spread = stat.PopMeanStdDev(w.all(y), nil)
	w.spread = cmp.Or(w.spread, 1)
	for _, value := range y {
		logJacobian -= math.Log(w.spread)
		if b.side != 0 {
			logJacobian -= math.Log(math.Abs(value - w.pole))
		}
	}
	return w, logJacobian
}

func (w warp) at(y float64) float64 {
	if w.side != 0 {
		y = w.side * math.Log(w.side*(y-w.pole))
	}
	return (y - w.centre) / w.spread
}

func (w warp) all(y []float64) []float64 {
	warped := make([]float64, len(y))
	for i := range y {
		warped[i] = w.at(y[i])
	}
	return warped
}

// An emulator keeps rival processes of one criterion, each with a recipe and a bend, and goes by the likeliest.
type emulator struct {
	rivals []*rival // likeliest first
	raced  int      // the number of runs when all were last tuned
}

type rival struct {
	bend     bend
	tuner    kernel.Tuner
	emulated emulation
	evidence float64
}

// An emulation is a process of a warped criterion.
type emulation struct {
	*kernel.Posterior
	warp  warp
	level float64 // the warped value below which the criterion should fall
}

// emulators has one for each criterion.
type emulators struct {
	recipes []kernel.Recipe
	made    []*emulator
}

func (e *emulators) of(criterion int) *emulator {
	for len(e.made) <= criterion {
		e.made = append(e.made, newEmulator(e.recipes))
	}
	return e.made[criterion]
}

func newEmulator(recipes []kernel.Recipe) *emulator {
	e := &emulator{}
	for _, recipe := range recipes {
		for _, b := range bends {
			e.rivals = append(e.rivals, &rival{bend: b, tuner: kernel.Tuner{Recipe: recipe}})
		}
	}
	return e
}

// fit returns the likeliest process of the values y at the standard coordinates T. When the number of runs has grown,
// all the rivals are tuned afresh. In between, only the leaders are.
func (e *emulator) fit(ctx context.Context, runs int, T *mat.Dense, y []float64, level float64) (emulation, error) {
	const growth, leaders = 1.2, 2
	tuned := e.rivals[:leaders]
	if float64(runs) >= growth*float64(e.raced) {
		tuned, e.raced = e.rivals, runs
		for _, r := range tuned {
			r.tuner = kernel.Tuner{Recipe: r.tuner.Recipe}
		}
	}
	err := par.Try(ctx, len(tuned), func(i int) error { return tuned[i].fit(ctx, T, y, level) })
	if err != nil {
		return emulation{}, err
	}
	slices.SortStableFunc(tuned, func(a, b *rival) int { return cmp.Compare(b.evidence, a.evidence) })
	if math.IsInf(tuned[0].evidence, -1) {
		return emulation{}, errors.New("the values are too large to model; scale them to about 1")
	}
	return tuned[0].emulated, nil
}

func (r *rival) fit(ctx context.Context, T *mat.Dense, y []float64, level float64) error {
	r.evidence = math.Inf(-1)
	w, logJacobian := r.bend.place(y, level)
	warped := w.all(y)
	if hasFailed(append(warped, logJacobian, w.at(level))) {
		return nil
	}
	p, err := r.tuner.Fit(ctx, model.Samples{X: T, Y: model.Column(warped)})
	if errors.Is(err, model.ErrUnfit) {
		return nil
	} else if err != nil {
		return err
	}
	r.emulated = emulation{p, w, w.at(level)}
	r.evidence = p.Evidence + logJacobian - r.occamFactor(T.RawMatrix().Cols)
	return nil
}

// occamFactor returns what the logarithm of a rival's evidence loses for the further things that it may choose.
func (r *rival) occamFactor(inputs int) (loss float64) {
	const perComponent, perBend = 0.3, 1
	if r.bend.side != 0 {
		loss += perBend
	}
	return loss + perComponent*float64(inputs*r.tuner.Directions)
}
