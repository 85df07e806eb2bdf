package models

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/num/array"
	"ersatz/builtins/num/model"
)

// A predictor is a model with a predictive distribution.
type predictor interface {
	Predict(ctx context.Context, X *mat.Dense, level float64, noise bool) (*model.Prediction, error)
}

// A prediction is a model.Prediction in the shapes that its model's values have.
type prediction struct{ mean, std, low, high, outside *array.Array }

// PredictionType returns the type of what predict returns.
func PredictionType() *bind.Type {
	summary := func(p prediction) string {
		return "prediction(mean=" + bind.ToValue(p.mean).String() + ", std=" + bind.ToValue(p.std).String() + ")"
	}
	return bind.NewType("prediction", "Where a model expects values to fall.", summary, []bind.Attr{
		bind.NewAttr("mean", "The model's values.", func(p prediction) any { return p.mean }),
		bind.NewAttr("std", "Their standard deviations.", func(p prediction) any { return p.std }),
		bind.NewAttr("low", "The lower end of each interval.", func(p prediction) any { return p.low }),
		bind.NewAttr("high", "The upper end.", func(p prediction) any { return p.high }),
		bind.NewAttr("outside", "For each point, whether the runs do not support it.",
			func(p prediction) any { return p.outside }),
	})
}

// PredictMethod is the method predict, which NewType gives to every model.
var PredictMethod = bind.Def{
	Sig: "predict(X=None, level=0.95, noise=True, **inputs)",
	Doc: `Where a new run at each point would fall, or with noise=False the function itself.

The result has .mean, .std, .low and .high, of which the last two hold the share level, and .outside.

A model of one family works its intervals out at the first call, for which poly.fit, poly.cs and a small network are
fitted again without each of a few folds. A file keeps the intervals of fit, dnn.fit, kernel.gp, kernel.ridge, poly.fit
and dnn.bayes.`,
	Example: ExampleSamples + `p = fit(X, y, quiet=True).predict([[0.5, 0.5], [3, 0]])
assert.close([p.low[0], p.high[0]], [1, 1])
assert.eq(p.outside, [False, True])`,
	Fn: predict,
}

// predictorOf returns what knows a model's distribution.
func predictorOf(m Data) (predictor, error) {
	if m.Facts().Format1Digest != "" {
		return nil, NoIntervals("it was saved by Ersatz 0.1.0, and intervals need a refit").err
	}
	if holder, ok := m.(interface{ intervals() Intervals }); ok && holder.intervals() != (Intervals{}) {
		return holder.intervals().distribution, holder.intervals().err
	}
	if s, ok := m.Core().(interface{ NeedsRefit() error }); ok && s.NeedsRefit() != nil {
		return nil, s.NeedsRefit()
	}
	if p, ok := m.Core().(predictor); ok {
		return p, nil
	}
	return nil, NoIntervals("its family gives none; use fit").err
}

// Predictor returns the function that gives a model's distribution, or nil if it has none.
func Predictor(m Data) func(ctx context.Context, X *mat.Dense, level float64, noise bool) (*model.Prediction, error) {
	if p, err := predictorOf(m); err == nil {
		return p.Predict
	}
	return nil
}

func predict(c *bind.Call) (any, error) {
	m := bind.Self[Data](c)
	inputs, _ := m.Dims()
	X, alone := pointsArg(c, inputs, m.Facts())
	points, level, noise := bind.ToMatrix("X", bind.ToValue(X)), c.Float("level"), c.Bool("noise")
	p := bind.Must(bind.Must(predictorOf(m)).Predict(c.ReleaseLock(), points, level, noise))
	outside := make([]float64, len(p.Outside))
	for i, is := range p.Outside {
		if is {
			outside[i] = 1
		}
	}
	flags := array.Of(array.Bool, outside, len(outside))
	if alone {
		flags = flags.Row(0)
	}
	shape := func(Y *mat.Dense) *array.Array { return m.Facts().shaped(Y, alone) }
	return prediction{shape(p.Mean), shape(p.Std), shape(p.Low), shape(p.High), flags}, nil
}
