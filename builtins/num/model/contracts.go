package model

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/ops"
)

// A Model is a Func that can be differentiated, saved and exported. Its methods are safe for concurrent use.
type Model interface {
	Func
	Part
	// Gradient returns the exact derivatives. For d inputs, those of output i fill columns i d to (i+1) d.
	Gradient(ctx context.Context, X *mat.Dense) (*mat.Dense, error)
}

// A Part is what models and transforms have in common.
type Part interface {
	Dims() (inputs, outputs int)
	// Save describes it to a file, under a kind that its Family can open.
	Save(w *Writer)
	// Export returns its values at x as operations.
	Export(x *ops.Node) *ops.Node
}

// Uncertain is a Model that knows how far the function may be from its values.
type Uncertain interface {
	Model
	// Variance returns that of each output at the rows of X, without the noise of a sample.
	Variance(ctx context.Context, X *mat.Dense) (*mat.Dense, error)
}

// Reduced is a Model whose outputs may be combinations of those of a smaller one.
type Reduced interface {
	Model
	// Reduction returns that model, or nil. The outputs are centre plus its values times the basis.
	Reduction() (latent Model, basis *mat.Dense, centre []float64)
}

// ErrNoVariance is the error of a model that cannot say how far off it may be.
var ErrNoVariance = errors.New("this model has no variance")

// Variance returns the variance of a model, or ErrNoVariance.
func Variance(ctx context.Context, m Model, X *mat.Dense) (*mat.Dense, error) {
	if u, ok := m.(Uncertain); ok {
		return u.Variance(ctx, X)
	}
	return nil, ErrNoVariance
}

// A Prediction has a row for each point and a column for each output.
type Prediction struct {
	Mean, Std, Low, High *mat.Dense
	Outside              []bool // by point: the runs do not support it
}

// An InputTransform maps points to the coordinates that a model sees.
type InputTransform interface {
	Part
	Apply(X *mat.Dense) *mat.Dense
	// Pullback turns a model's gradient at Apply(X) into its gradient by X.
	Pullback(X, G *mat.Dense) *mat.Dense
}

// An OutputTransform maps a model's values T to the outputs.
type OutputTransform interface {
	Part
	Apply(T *mat.Dense) *mat.Dense
	// Pushforward turns the gradient of T into that of the outputs, and PushVariance does so for its variance.
	Pushforward(T, G *mat.Dense) *mat.Dense
	PushVariance(T, V *mat.Dense) *mat.Dense
}

// Samples are points and the values there, a row for each.
type Samples struct {
	X, Y *mat.Dense
	G    *mat.Dense // the derivatives there, laid out as a model's gradient, or nil. An estimator may ignore them.
}

// Len returns the number of samples.
func (s Samples) Len() int { return s.X.RawMatrix().Rows }

// Take returns a copy of some of the samples.
func (s Samples) Take(rows []int) Samples {
	some := Samples{X: Take(s.X, rows), Y: Take(s.Y, rows)}
	if s.G != nil {
		some.G = Take(s.G, rows)
	}
	return some
}

// Output returns the samples of output k alone. They share the points.
func (s Samples) Output(k int) Samples {
	one := Samples{X: s.X, Y: Column(mat.Col(nil, k, s.Y))}
	if s.G != nil {
		rows, d := s.X.Dims()
		one.G = mat.DenseCopyOf(s.G.Slice(0, rows, k*d, (k+1)*d))
	}
	return one
}

// An Estimator makes a model of samples. The same samples give the same bits.
type Estimator interface {
	Fit(ctx context.Context, s Samples) (Fitted, error)
}

// EstimatorFunc makes an Estimator of a function.
type EstimatorFunc func(ctx context.Context, s Samples) (Fitted, error)

// Fit implements Estimator.
func (f EstimatorFunc) Fit(ctx context.Context, s Samples) (Fitted, error) { return f(ctx, s) }

// ErrUnfit is the error of an estimator that can make nothing of these samples. A search goes on without it.
var ErrUnfit = errors.New("the estimator does not suit these samples")

// Fitted is what an Estimator returns. All but the model and its name may be left out.
type Fitted struct {
	Model
	Name  string  // as a leaderboard shows it
	Noise float64 // the variance of a sample about the function
	// WarmStart fits more samples by going on from this model.
	WarmStart Estimator
	// Improve goes on with the same samples, until they have had so many times the work of Fit. It may be called once.
	Improve func(ctx context.Context, work float64) (Fitted, error)
	// Larger is a relative of the estimator with more parameters.
	Larger Estimator
	// LeaveOneOut says what the model would make of each sample without it, but with the same settings.
	LeaveOneOut func(ctx context.Context) LeftOut
	// Conclusive says that the model explains the samples with so few parameters that no other need be tried, and
	// that its variance is its whole error.
	Conclusive bool
}

// LeftOut holds how far each sample lies above its prediction from the others, and the variance of that if it is known.
type LeftOut struct{ Residuals, Variances []float64 }

// A Problem is what a family is told before it proposes estimators. They get one output of variance 1.
type Problem struct {
	Rows   int
	Inputs dist.Joint // the inputs that they get, which span [-1, 1] or are standard normal
	Noisy  bool       // the quick estimators have found noise
	Effort float64
	Seed   uint64
}

// A Proposer returns estimators for a problem: the same number, in the same order, for any of its coordinates.
type Proposer func(p Problem) []Estimator

// A Family is all that the rest of Ersatz needs to know of a kind of model.
type Family struct {
	Name string
	// Open makes each kind of part that the family saves.
	Open map[string]Opener
	// Quick estimators are tried in all coordinates, and show which are best. The other Estimators are tried in those,
	// and Corrections on what the best models leave. Any may be nil.
	Quick, Estimators, Corrections Proposer
	// Detectors find bad rows. Their fits must leave one out, with variances.
	Detectors Proposer
}

// Fittable reports whether the family can fit samples by itself.
func (f Family) Fittable() bool { return f.Quick != nil || f.Estimators != nil }

// Families is a set of families that can be fitted and opened.
type Families []Family
