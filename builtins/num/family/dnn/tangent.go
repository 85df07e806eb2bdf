package dnn

import (
	"slices"

	"ersatz/builtins/num/laplace"
	"ersatz/builtins/num/simd"
)

// Tangent returns the derivatives of an output by the weights: all of them if they are few for so many samples, and
// otherwise those of as many of the last layers as are, and at least of one.
func (n *Network) Tangent(output, samples int) laplace.Features {
	const mostEntries, mostWork = 1 << 23, 4e9 // of all outputs' matrices, and of a factorisation of each
	t := n.oneOutput(output)
	offsets, first := t.Offsets(), 0
	for ; first < t.Layers()-1; first++ {
		count := len(t.scales) - offsets[first]
		entries := float64(n.Outputs()) * float64(samples) * float64(count)
		if entries <= mostEntries && entries*float64(min(samples, count)) <= mostWork {
			break
		}
	}
	simd.Fill(t.scales[offsets[first]:], 1)
	return t
}

// LastUnits returns the values of the last activated layer, as features.
func (n *Network) LastUnits() laplace.Features {
	t := n.oneOutput(0)
	simd.Fill(t.scales[t.Offsets()[t.Layers()-1]:len(t.scales)-1], 1)
	return t
}

// oneOutput returns the network of one of the outputs, with every weight fixed.
func (n *Network) oneOutput(output int) *Linearised {
	last := n.Layers() - 1
	start, width := n.Offsets()[last], n.Sizes[last]+1
	one := &Network{Architecture: n.Architecture}
	one.Sizes = slices.Concat(n.Sizes[:last+1], []int{1})
	one.Params = slices.Concat(n.Params[:start], n.Params[start+output*width:][:width])
	return &Linearised{Network: one, scales: make([]float64, len(one.Params))}
}
