package dnn

import (
	"math"
	"math/rand/v2"
	"slices"
)

// An Init is a way to draw the first weights.
type Init string

// Inits lists the paper's three strategies (section 3.3), which draw biases like weights, and those of
// He and of Xavier Glorot, which start biases at zero. With N the largest width:
//
//	normal         variance 0.01
//	scaled_normal  variance 2/N
//	uniform        on (-2/N, 2/N)
//	he             variance 2/inputs
//	xavier         variance 2/(inputs + outputs)
var Inits = []Init{"normal", "scaled_normal", "uniform", "he", "xavier"}

func (init Init) drawsBiases() bool { return init != "he" && init != "xavier" }

// variance is that of a layer's weights, if they are normal.
func (init Init) variance(inputs, outputs int, width float64) float64 {
	switch init {
	case "scaled_normal":
		return 2 / width
	case "he":
		return 2 / float64(inputs)
	case "xavier":
		return 2 / float64(inputs+outputs)
	}
	return 0.01
}

// draw returns a network with random parameters.
func (init Init) draw(arch Architecture, rng *rand.Rand) *Network {
	width := float64(slices.Max(arch.Sizes[1:max(2, arch.Layers())]))
	n := &Network{Architecture: arch, Params: make([]float64, 0, arch.Count())}
	for l := range arch.Layers() {
		inputs, outputs := arch.Sizes[l], arch.Sizes[l+1]
		for i := range outputs * (inputs + 1) {
			isBias := i%(inputs+1) == inputs
			w := 0.0
			switch {
			case init == "uniform":
				w = (2*rng.Float64() - 1) * 2 / width
			case !isBias || init.drawsBiases():
				w = math.Sqrt(init.variance(inputs, outputs, width)) * rng.NormFloat64()
			}
			n.Params = append(n.Params, w)
		}
	}
	n.round()
	return n
}
