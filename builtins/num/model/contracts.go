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

// ErrNoVariance is the error of a model that cannot say how far off it may be.
var ErrNoVariance = errors.New("this model has no variance")

// Variance returns the variance of a model, or ErrNoVariance.
func Variance(ctx context.Context, m Model, X *mat.Dense) (*mat.Dense, error) {
	if u, ok := m.(Uncertain); ok {
		return u.Variance(ctx, X)
	}
	return nil, ErrNoVariance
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
	// Invert returns the values that a model must have to give these outputs.
	Invert(Y *mat.Dense) *mat.Dense
	// Pushforward turns the gradient of T into that of the outputs, and PushVariance does so for its variance.
	Pushforward(T, G *mat.Dense) *mat.Dense
	PushVariance(T, V *mat.Dense) *mat.Dense
}

// Samples are points and the values there, a row for each.
type Samples struct{ X, Y *mat.Dense }

// Len returns the number of samples.
func (s Samples) Len() int { return s.X.RawMatrix().Rows }

// Take returns a copy of some of the samples.
func (s Samples) Take(rows []int) Samples { return Samples{Take(s.X, rows), Take(s.Y, rows)} }

// An Estimator makes a model of samples. The same samples give the same bits.
type Estimator interface {
	Fit(ctx context.Context, s Samples) (Fitted, error)
}

// EstimatorFunc makes an Estimator of a function.
type EstimatorFunc func(ctx context.Context, s Samples) (Fitted, error)

// Fit implements Estimator.
func (f EstimatorFunc) Fit(ctx context.Context, s Samples) (Fitted, error) { return f(ctx, s) }

// Fitted is what an Estimator returns.
type Fitted struct {
	Model
	Name string // as a leaderboard shows it
	// WarmStart, unless nil, fits more samples by going on from this model.
	WarmStart Estimator
}

// A Problem is what a family is told before it proposes estimators. They get one output of variance 1.
type Problem struct {
	Rows   int
	Inputs dist.Joint // the inputs that they get, which span [-1, 1] or are standard normal
	Effort float64
	Seed   uint64
}

// A Family is all that the rest of Ersatz needs to know of a kind of model.
type Family struct {
	Name string
	// Open makes each kind of part that the family saves.
	Open map[string]Opener
	// Estimators, unless nil, returns those that fit should try.
	Estimators func(p Problem) []Estimator
}

// Families is a set of families that can be fitted and opened.
type Families []Family
