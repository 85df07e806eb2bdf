package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/coord"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/transform"
)

// coordinates are the transforms between which a candidate is fitted.
type coordinates struct {
	scaling  *transform.Scaling
	standard dist.Joint // of the columns that estimators see
	link     *transform.Link
	note     string // how they differ from the plain ones
	enhanced bool   // the samples have their gradients
	// trend, unless nil, is in the guide, which is the last input and the last column of the scaling.
	trend *trend
}

// allCoordinates returns those that are worth a try, the plain ones first. Physical laws are often products of powers,
// which logarithms make linear. Constant inputs are in none, and a constant output has none.
func (p *problem) allCoordinates(rows []int) []*coordinates {
	plain := p.scaled("", func(j int) dist.Marginal { return p.Domain[j] })
	scalings := []*coordinates{plain}
	for _, bySamples := range []bool{false, true} {
		c := p.scaled(", log inputs", func(j int) dist.Marginal { return p.logarithmic(j, bySamples) })
		if !slices.Equal(c.scaling.Columns, scalings[len(scalings)-1].scaling.Columns) {
			scalings = append(scalings, c)
		}
	}
	var all []*coordinates
	for _, link := range links(model.Pick(p.y, rows)) {
		for _, scaled := range scalings {
			c := *scaled
			c.link = link
			if link.Log {
				c.note += ", log output"
			}
			all = append(all, &c)
		}
	}
	return all
}

func (p *problem) scaled(note string, marginal func(j int) dist.Marginal) *coordinates {
	c := &coordinates{scaling: &transform.Scaling{Inputs: len(p.Domain)}, note: note}
	for j, in := range p.region.Inputs {
		if in.Levels == 1 {
			continue
		}
		standard := dist.Standardized(marginal(j))
		for _, column := range transform.ColumnsOf(j, marginal(j)) {
			if column.Log && !p.Domain[j].Coordinate().Log {
				column.Floor = p.floor(j, marginal(j))
			}
			c.scaling.Columns = append(c.scaling.Columns, column)
			c.standard = append(c.standard, standard)
		}
	}
	return c
}

// logarithmic returns the log-uniform distribution on the range of input j if that is positive, and else the input's
// own. With bySamples it is enough that the samples are positive. An input that does not fill a box gets a
// lognormal one.
func (p *problem) logarithmic(j int, bySamples bool) dist.Marginal {
	const narrowest = 1.001
	m := p.Domain[j]
	low, high := m.Support()
	if low <= 0 && bySamples {
		low = p.region.Inputs[j].Least
	}
	ordered := !dist.IsCategory(m) && p.region.Inputs[j].Levels > 2
	if !ordered || m.Coordinate().Log || low <= 0 || high < narrowest*low {
		return m
	}
	if !dist.Boxed(m) {
		return lognormalLike(m)
	}
	return dist.LogUniform{Low: low, High: high}
}

// lognormalLike returns the lognormal distribution that agrees with a positive one at the scores -1 and 1, or else the
// marginal itself.
func lognormalLike(m dist.Marginal) dist.Marginal {
	bulk := coord.LogBetween(dist.AtScore(m, -1), dist.AtScore(m, 1))
	if least, _ := m.Support(); least < 0 || bulk.Check() != nil {
		return m
	}
	return dist.LogNormal{Mean: bulk.Centre, Std: bulk.Scale}
}

// floor returns the value below which the logarithm of input j is held constant. Where the input's own bounds reach
// zero, that is just below the samples, so that the coordinate stays near [-1, 1] wherever the model is used.
func (p *problem) floor(j int, logarithmic dist.Marginal) float64 {
	own, _ := p.Domain[j].Support()
	switch {
	case own > 0 && dist.Bounded(logarithmic):
		return transform.ColumnOf(j, logarithmic).Floor
	case own > 0:
		return own / 2
	case dist.Bounded(logarithmic):
		return p.region.Inputs[j].Least / 2
	}
	const rare = -6 // the score below which a tail has 1e-9, so that the logarithm holds wherever the input will be
	low := min(p.region.Inputs[j].Least/2, dist.AtScore(p.Domain[j], rare))
	return max(low, transform.ColumnOf(j, logarithmic).Floor)
}

// links returns the maps that give the values a variance of 1: the plain one, and the logarithm if they have one.
func links(y []float64) (links []*transform.Link) {
	const headroom = 4 // a model may exceed the largest value by a factor of e to this, or by the values' own range
	for _, logarithmic := range []bool{false, true} {
		t := slices.Clone(y)
		coord.Map{Log: logarithmic, Scale: 1}.Standardize(t)
		centre, scale := stat.PopMeanStdDev(t, nil)
		if !(scale > 0) || slices.Min(t) == slices.Max(t) {
			continue
		}
		link := &transform.Link{Outputs: 1, Map: coord.Map{Log: logarithmic, Centre: centre, Scale: scale}}
		if logarithmic {
			link.Ceiling = new(slices.Max(t) + max(headroom, (slices.Max(t)-slices.Min(t))/2))
		}
		links = append(links, link)
	}
	return links
}

// samples returns some of the rows as the models in these coordinates see them.
func (c *coordinates) samples(p *problem, rows []int) model.Samples {
	s := model.Samples{
		X: c.scaling.Apply(c.pointsAt(p, rows)),
		Y: c.link.Invert(model.Column(model.Pick(p.y, rows))),
	}
	if c.trend != nil {
		s = c.trend.remove(s)
	}
	// As an input the guide cannot move by itself, so the derivatives say nothing of any one coordinate.
	if c.enhanced && (c.trend == nil || c.trend.Hidden) {
		s.G = c.gradients(p, rows)
	}
	return s
}

// pointsAt returns the inputs of the scaling at some rows.
func (c *coordinates) pointsAt(p *problem, rows []int) *mat.Dense {
	if c.trend != nil {
		return model.Take(p.guide.runs, model.Pick(p.rows, rows))
	}
	return model.Take(p.X, rows)
}

// probes returns the inputs of the scaling at the probes.
func (c *coordinates) probes(p *problem) *mat.Dense {
	if c.trend != nil {
		return p.guide.probes
	}
	return p.probes
}

// withoutIdleInputs returns a trial's coordinates without those whose effect on it is lost in its error. A few
// are not worth the risk that a better model would see their effect.
func (p *problem) withoutIdleInputs(ctx context.Context, t *trial) (*coordinates, error) {
	const lost, mostKept = 0.02, 0.67
	c := t.coordinates
	if c.trend != nil { // the error is no measure of the little that the trend leaves
		return c, nil
	}
	G, err := t.stages[0].Gradient(ctx, c.samples(p, p.folds[0].Train).X)
	if err != nil {
		return nil, err
	}
	var kept []int
	for k := range c.standard {
		if rms(mat.Col(nil, k, G)) > lost*math.Min(t.error()/p.spread, 1) {
			kept = append(kept, k)
		}
	}
	if len(kept) == 0 || float64(len(kept)) > mostKept*float64(len(c.standard)) {
		return c, nil
	}
	fewer := *c
	fewer.scaling = &transform.Scaling{Inputs: c.scaling.Inputs, Columns: model.Pick(c.scaling.Columns, kept)}
	fewer.standard = model.Pick(c.standard, kept)
	fewer.note += ", fewer inputs"
	return &fewer, nil
}
