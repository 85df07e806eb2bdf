package fit

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/model"
)

// frames returns the coordinates that are worth a try, the plain ones first. Physical laws are often
// products of powers, which logarithms make linear. Constant inputs are in none.
func (c *contest) frames() []*frame {
	plain := frame{}
	var lows []float64
	for j, in := range c.Domain {
		if lo := mat.Min(c.X.ColView(j)); lo < mat.Max(c.X.ColView(j)) {
			plain.Inputs, plain.Scales, lows = append(plain.Inputs, j), append(plain.Scales, in), append(lows, lo)
		}
	}
	scalings := []dist.Joint{plain.Scales}
	for _, bySamples := range []bool{false, true} { // whether it is enough that the samples are positive
		scales := slices.Clone(plain.Scales)
		for k, in := range scales {
			interval, uniform := in.(dist.Uniform)
			if interval.Low <= 0 && bySamples {
				interval.Low = lows[k]
			}
			if uniform && interval.Low > 0 && interval.High > 1.001*interval.Low {
				scales[k] = dist.LogUniform(interval)
			}
		}
		if !scales.Equal(scalings[len(scalings)-1]) {
			scalings = append(scalings, scales)
		}
	}
	var frames []*frame
	for _, exponential := range []bool{false, true} {
		for _, scales := range scalings {
			f := &frame{Inputs: plain.Inputs, Scales: scales, Exponential: exponential}
			if f.Centre, f.Spread = stat.PopMeanStdDev(f.linked(c.y), nil); f.Spread > 0 { // it is NaN unless y is positive
				frames = append(frames, f)
			}
		}
	}
	return frames
}

// linked returns the values, or for an exponential frame their logarithms.
func (f *frame) linked(y []float64) []float64 {
	t := slices.Clone(y)
	for i := 0; f.Exponential && i < len(t); i++ {
		t[i] = math.Log(t[i])
	}
	return t
}

// data returns some of the samples in a frame's coordinates.
func (c *contest) data(f *frame, rows []int) dnn.Data {
	t := f.linked(pick(c.y, rows))
	for i := range t {
		t[i] = (t[i] - f.Centre) / f.Spread
	}
	return dnn.Data{X: f.coordinates(model.Take(c.X, rows)), Y: model.Column(t)}
}

func pick[T any](values []T, at []int) []T {
	out := make([]T, len(at))
	for k, i := range at {
		out[k] = values[i]
	}
	return out
}

// screened returns an entrant's frame without the inputs whose effect on it is lost in its error.
func (c *contest) screened(ctx context.Context, e *entrant) (*frame, error) {
	d := c.data(e.frame, c.splits[0].train)
	G, err := e.stages[0].Gradient(ctx, d.X)
	if err != nil {
		return nil, err
	}
	var kept []int
	for k := range e.frame.Inputs {
		if rms(mat.Col(nil, k, G)) > 0.02*e.error()/c.spread {
			kept = append(kept, k)
		}
	}
	if len(kept) == 0 {
		return e.frame, nil
	}
	f := *e.frame
	f.Inputs, f.Scales = pick(f.Inputs, kept), pick(f.Scales, kept)
	return &f, nil
}

// note says how a frame differs from the plain one.
func (f *frame) note(plain *frame) (text string) {
	for k, j := range f.Inputs {
		if !dist.Equal(f.Scales[k], plain.Scales[slices.Index(plain.Inputs, j)]) {
			text = ", log inputs"
		}
	}
	if f.Exponential {
		text += ", log output"
	}
	if len(f.Inputs) < len(plain.Inputs) {
		text += ", fewer inputs"
	}
	return text
}

// mostLogarithmic returns the last frame that takes logarithms only of inputs whose bounds are positive.
func (c *contest) mostLogarithmic(frames []*frame) (last *frame) {
	for _, f := range frames {
		safe := true
		for k, j := range f.Inputs {
			low, _ := c.Domain[j].Support()
			safe = safe && (dist.Equal(f.Scales[k], c.Domain[j]) || low > 0)
		}
		if safe {
			last = f
		}
	}
	return last
}
