package dnn

import (
	"cmp"
	"math"

	"ersatz/builtins/num/simd"
)

// An Optimizer is a rule for updating weights.
type Optimizer string

// Optimizers lists the rules. "pgd" is proximal gradient descent: it meets the penalties through their
// proximal map, where the others follow their gradient.
var Optimizers = []Optimizer{"adam", "adamw", "adamax", "adagrad", "rmsprop", "sgd", "pgd", "lm", "lbfgs"}

// A Schedule is the way that the learning rate falls (equation 20 and section A.3).
type Schedule string

// Schedules lists the schedules.
var Schedules = []Schedule{"exponential", "linear", "constant"}

// An Update is one of the kernels that carry out the optimisers.
type Update int

// The updates, in the order of updateKernel and of the device kernels.
const (
	updateProximal Update = iota
	updateAdam
	updateAdaMax
	updateAdagrad
	updateRMSProp
)

func updateKernel[T simd.Float](u Update) func(next, w, g, m, v []T, rate, a, b T) {
	return []func(next, w, g, m, v []T, rate, a, b T){
		simd.StepProximal[T], simd.StepAdam[T], simd.StepAdaMax[T], simd.StepAdagrad[T], simd.StepRMSProp[T],
	}[u]
}

func (o Optimizer) update() Update {
	switch o {
	case "adam", "adamw":
		return updateAdam
	case "adamax":
		return updateAdaMax
	case "adagrad":
		return updateAdagrad
	case "rmsprop":
		return updateRMSProp
	}
	return updateProximal
}

// A Step holds the scalars of one update. The kernel's documentation in package simd says what A and B are.
type Step struct{ Rate, A, B float64 }

// RateAt returns the learning rate of an epoch, counted from 0.
func (o *Options) RateAt(epoch int) float64 {
	// A tolerance above the first rate must not make the rate grow.
	final := cmp.Or(o.FinalRate, min(o.Rate, cmp.Or(o.Tol, usualTol(o.Single))))
	share := float64(epoch) / float64(max(o.Epochs, 1))
	switch o.Schedule {
	case "exponential":
		return o.Rate * math.Exp(share*math.Log(final/o.Rate))
	case "linear":
		return (1-share)*o.Rate + share*final
	}
	return o.Rate
}

// The decay rates of Adam's moments. The generator of the kernels has the same.
const (
	beta1 = 0.9
	beta2 = 0.999
)

// step returns the scalars of the kth update, counted from 1.
func (o *Options) step(rate float64, k int) Step {
	// corrected is 1 - beta^k, the bias correction of Kingma and Ba's Algorithm 1.
	corrected := func(beta float64) float64 {
		if k > 50_000 { // beta^k is lost in rounding, and would be slow to underflow
			return 1
		}
		return -math.Expm1(float64(k) * math.Log(beta))
	}
	switch o.Optimizer {
	case "adam", "adamax":
		return Step{rate / corrected(beta1), 1 / math.Sqrt(corrected(beta2)), 1}
	case "adamw":
		return Step{rate / corrected(beta1), 1 / math.Sqrt(corrected(beta2)), 1 - rate*o.WeightDecay}
	case "pgd":
		return Step{rate, rate * o.L1, 1 / (1 + 2*rate*o.L2)}
	}
	return Step{rate, 0, 1}
}
