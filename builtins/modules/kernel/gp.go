package kernel

import (
	"context"
	"math"

	"gonum.org/v1/gonum/mat"

	"ersatz/builtins/bind"
	"ersatz/builtins/bind/models"
	"ersatz/builtins/num/dist"
	"ersatz/builtins/num/family/kernel"
	"ersatz/builtins/num/fit"
	"ersatz/builtins/num/linalg"
	"ersatz/builtins/num/model"
)

func kernelGP(c *bind.Call) (any, error) {
	X, Y, a := models.BoundedSamples(c)
	G := models.Gradients(c, X, Y)
	kinds := kernel.ProcessKinds
	if G != nil {
		kinds = kernel.EnhancedKinds
	}
	if c.Has("kernel") {
		kinds = []kernel.Kind{kernel.Kind(c.Text("kernel"))}
	}
	ctx := c.ReleaseLock()
	if G == nil {
		return newMachine(bind.Must(kernel.FitProcesses(ctx, X, Y, kinds)), a, math.NaN()), nil
	}
	s := model.Samples{X: X, Y: Y, G: withoutDiscrete(G, a.Bounds)}
	parts := bind.Must(kernel.FitEnhanced(ctx, s, kinds))
	for k, plain := range bind.Must(kernel.FitProcesses(ctx, X, Y, kinds)) {
		if inputs := bind.Must(contradicted(ctx, plain, parts[k], s.Output(k))); inputs != nil {
			c.Warn("The gradients of output %d were not used: its values contradict them in the inputs %v. "+
				"Check their signs, their units and the order of their columns.", k, inputs)
			parts[k] = plain
		}
	}
	return newMachine(parts, a, math.NaN()), nil
}

// withoutDiscrete returns the gradients with NaN for the inputs that have no derivative.
func withoutDiscrete(G *mat.Dense, domain dist.Joint) *mat.Dense {
	var known mat.Dense
	known.Apply(func(_, j int, g float64) float64 {
		if dist.Count(domain[j%len(domain)]) > 0 {
			return math.NaN()
		}
		return g
	}, G)
	return &known
}

func leaveOneOutError(ctx context.Context, m *kernel.Machine) (float64, error) {
	left, err := m.LeaveOneOut(ctx)
	if err != nil {
		return 0, err
	}
	residuals := left[0].Residuals
	return linalg.Norm(residuals) / math.Sqrt(float64(len(residuals))), nil
}

// contradicted returns the inputs in which a process of the values of one output rules out its gradients, unless
// those clearly help the enhanced process.
func contradicted(ctx context.Context, plain, enhanced *kernel.Machine, s model.Samples) ([]int, error) {
	rmse, err := leaveOneOutError(ctx, plain)
	if err != nil {
		return nil, err
	}
	helped, err := leaveOneOutError(ctx, enhanced)
	if err != nil || helped < fit.SuspectGain*rmse {
		return nil, err
	}
	slopes, err := plain.Gradient(ctx, s.X)
	if err != nil {
		return nil, err
	}
	return fit.Contradicted(s.X, s.G, slopes, rmse), nil
}
