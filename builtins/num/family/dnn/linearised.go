package dnn

import (
	"context"
	"errors"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/num/laplace"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/simd"
)

// A Linearised is a network of one output with the variance of its linear part in the weights.
type Linearised struct {
	*Network
	scales    []float64 // each parameter's prior standard deviation; 0 for one that is fixed
	posterior *laplace.Posterior
}

// Variance implements model.Uncertain.
func (n *Linearised) Variance(ctx context.Context, X *mat.Dense) (*mat.Dense, error) {
	return n.posterior.Variance(ctx, n, X)
}

// FeatureCount implements laplace.Features.
func (n *Linearised) FeatureCount() int {
	count := 0
	for _, scale := range n.scales {
		if scale != 0 {
			count++
		}
	}
	return count
}

// FillFeatures implements laplace.Features.
func (n *Linearised) FillFeatures(ctx context.Context, dst simd.Matrix[float64], X *mat.Dense) error {
	unused := mat.NewDense(X.RawMatrix().Rows, 1, nil)
	newResiduals(n.Architecture, Data{X: X, Y: unused}).jacobian(dst, n.Params, n.scales)
	return ctx.Err()
}

// Save implements model.Model.
func (n *Linearised) Save(w *model.Writer) {
	w.Describe("linearised network", nil)
	w.Part(n.Network)
	w.Vector("scales", n.scales)
	n.posterior.Save(w)
}

func openLinearised(r *model.Reader) (model.Part, error) {
	network, err := model.OpenPart[*Network](r, 0)
	if err != nil {
		return nil, err
	}
	n := &Linearised{Network: network, scales: r.Vector("scales")}
	if len(n.scales) != len(n.Params) || n.Outputs() != 1 || n.FeatureCount() == 0 {
		return nil, errors.New("the network's variance does not suit it")
	}
	n.posterior, err = laplace.Open(r, n.Inputs())
	return n, err
}
