package fit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/model"
	"ersatz/builtins/num/transform"
)

// conclude assesses the best candidates so far, and returns their blend.
func (s *search) conclude(ctx context.Context) (*result, error) {
	e, finalists, err := s.gather(ctx)
	if err != nil {
		return nil, err
	}
	if len(finalists) == 0 {
		return s.constant(), nil
	}
	if s.observe != nil {
		s.observe(e, finalists)
	}
	v := e.assess(tuned)
	board := s.leaderboard(e, finalists, v.weights)

	if !e.showsLearning(v.residuals, s.spread) {
		r := s.constant()
		r.report.Leaderboard = append(r.report.Leaderboard, s.leaderboard(e, finalists, nil)...)
		return r, nil
	}
	var members []member
	for _, at := range v.members {
		members = append(members, finalists[at[0]].copies[at[1]].member())
	}
	b := s.blendOf(members, blendFields{Unit: s.unit, Spread: s.spread, Calibration: v.calibration})
	inherited, err := s.inheritedError(ctx, b)
	if err != nil {
		return nil, err
	}
	if inherited > v.rmse {
		b.Calibration.Stretch *= inherited * inherited / (v.rmse * v.rmse)
		v.rmse = inherited
	}
	unresolved, err := s.unresolved(ctx, b)
	if err != nil {
		return nil, err
	}
	if s.sparesRows() { // the held-out rows measure the final model itself
		v.rmse = max(v.rmse, rms(v.residuals)*math.Sqrt(1-v.calibration.NoiseShare))
	}
	v.rmse = math.Hypot(v.rmse, unresolved/b.Unit)
	allowance, err := s.region.Allowance(ctx, s.probes)
	if err != nil {
		return nil, err
	}
	report := s.report(math.Hypot(v.rmse, allowance*s.spread), v.noise, len(e.Records[0].Trials), v.residuals)
	report.SupportedRMSE = min(report.RMSE, max(v.rmse, rounding*s.size)*math.Abs(s.unit))
	report.Learnt, report.Leaderboard = true, board
	if atLevels := e.stratum(false); e.hasLevels() && atLevels != nil {
		report.errorAtLevels = rms(model.Pick(v.residuals, atLevels)) * math.Abs(s.unit)
	}
	return &result{b, report, chosenOf(finalists, v.weights)}, nil
}

func chosenOf(finalists []*candidate, weights []float64) []*candidate {
	order := slices.DeleteFunc(allBut(len(weights), nil), func(k int) bool { return weights[k] == 0 })
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	return model.Pick(finalists, order)
}

// showsLearning reports whether a blend does clearly better than the mean. At rows that were held out with their whole
// level it need not: then only its error says how little it knows between the levels.
func (e *evidence) showsLearning(residuals []float64, spread float64) bool {
	plain := e.stratum(false)
	if plain == nil {
		return true
	}
	held := rms(model.Pick(residuals, plain))
	chance := max(0.5, 1-8/float64(len(plain))) // the best of many models beats the mean by about this much
	return held*held < stat.PopVariance(model.Pick(e.Values, plain), nil)*chance || held < spread/2
}

// report describes a model with the given error and noise, and with residuals on so many folds.
func (p *problem) report(rmse, noise float64, count int, residuals []float64) Report {
	const worthless = 1e6 // stands for an overflow somewhere in the region
	held := p.heldRows(count)
	if rmse > 0 {
		rmse = max(rounding*p.size, min(finite(rmse), worthless*p.size))
	}
	r := Report{
		ErrorEstimate: rmse / p.size,
		HeldOutError:  rms(residuals) / p.size,
		RMSE:          rmse * math.Abs(p.unit),
		SupportedRMSE: rmse * math.Abs(p.unit),
		Noise:         noise * math.Abs(p.unit),
		R2:            1,
	}
	if p.spread > 0 {
		r.R2 = 1 - (rmse*rmse+noise*noise)/(p.spread*p.spread)
	}
	seen := map[int]bool{}
	for k, i := range held {
		if !seen[i] {
			seen[i] = true
			r.Rows = append(r.Rows, p.rows[i])
			r.Actual = append(r.Actual, p.y[i]*p.unit)
			r.Predicted = append(r.Predicted, (p.y[i]-residuals[k])*p.unit)
		}
	}
	return r
}

// leaderboard lists the finalists that are in the blend, and the best few of each family.
func (s *search) leaderboard(e *evidence, finalists []*candidate, weights []float64) []Entry {
	const shown = 2
	var board []Entry
	count := map[string]int{}
	for k, c := range finalists {
		entry := Entry{Model: c.copies[0].name(), Error: rms(difference(e.Values, e.Records[k].Held.Mean)) / s.size}
		if weights != nil {
			entry.Weight = weights[k]
		}
		count[c.family]++
		if entry.Weight > 0 || count[c.family] <= shown {
			board = append(board, entry)
		}
	}
	for _, c := range bestOfEachFamily(s.candidates) {
		if count[c.family] == 0 {
			board = append(board, Entry{Model: c.trials[0].name(), Error: c.error() / s.size})
		}
	}
	slices.SortStableFunc(board, func(a, b Entry) int { return cmp.Compare(a.Error, b.Error) })
	return board
}

// constant returns the mean as the model. All that varies counts as its error.
func (p *problem) constant() *result {
	centre, spread := stat.Mean(p.y, nil), p.spread
	if slices.Min(p.y) == slices.Max(p.y) {
		centre, spread = p.y[0], 0
	}
	residuals := model.Pick(p.y, p.heldRows(len(p.folds)))
	floats.AddConst(-centre, residuals)
	report := p.report(spread, 0, len(p.folds), residuals)
	report.Noise, report.Learnt = report.RMSE, spread == 0
	report.Leaderboard = []Entry{{"the mean", spread / p.size, 1}}

	d := len(p.Domain)
	pipeline := &model.Pipeline{
		Input:  &transform.Scaling{Inputs: d, Columns: []transform.Column{transform.ColumnOf(0, p.Domain[0])}},
		Model:  &model.Constant{Inputs: 1, Values: []float64{centre}},
		Output: timesLink(1),
	}
	c := calibration{
		Members: []memberShare{{Weight: 1, Scale: 1}}, Scale: 1, Stretch: 1, Width: 1, Freedom: float64(len(p.y) - 1),
	}
	c.Slopes = make([]float64, featureCount(d))
	fields := blendFields{Unit: p.unit, Spread: spread, Calibration: c}
	return &result{newBlend([]member{{pipeline, spread * spread}}, fields), report, nil}
}
