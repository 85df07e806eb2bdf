//go:build cuda

package gpu

import (
	"slices"
	"unsafe"

	"gorgonia.org/cu"

	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
)

// These constants and the next three structures have twins in kernels/kernels.cu. Every field has 8 bytes.
const (
	threads    = 256
	tile       = 32
	mostParts  = 128
	mostEpochs = dnn.MaxBlock
)

type layer struct{ inputs, outputs, skips, weights, row int }

type devicePlan struct {
	layerCount, activation, update, proximal                     int
	count, units, inputs, outputs                                int
	samples, checks, batch, span                                 int
	slotBytes, wAt, mAt, vAt, bestAt, dataAt, gradientAt, workAt int
	tol, l1, l2                                                  float64
	layers, slots, validation, steps, orders, losses, stops      cu.DevicePtr
}

type slotHeader struct {
	Trial, Epoch, Step, Stopped, Improved int
	Ceiling, Least                        float64
	Sums                                  [2][mostParts]float64
}

// What a pass runs over.
const (
	allSamples = iota
	validationSet
	miniBatch
)

// A layout says where everything of a plan lies on the card.
type layout struct {
	devicePlan
	list   []layer
	size   int // of a number
	shared int // the shared memory of the fused kernel; 0 for a network that goes through cuBLAS
}

// number returns a flag as the kernels read it.
func number(b bool) int {
	if b {
		return 1
	}
	return 0
}

// newLayout fuses a network if it is narrow and needs at most so much shared memory. Otherwise its passes
// take as many samples as fit in so many bytes.
func newLayout(p *dnn.Plan, mostShared, workBytes int) *layout {
	const widestFused, mostElements, align = 64, 1 << 30, 256
	l := &layout{size: 8}
	if p.Single {
		l.size = 4
	}
	l.devicePlan = devicePlan{
		layerCount: p.Layers(),
		activation: slices.Index(simd.CompiledActivations, string(p.Activation)),
		update:     int(p.Update),
		proximal:   number(p.Proximal),
		count:      p.Count(),
		units:      p.Units(),
		inputs:     p.Inputs(),
		outputs:    p.Outputs(),
		samples:    p.Samples,
		checks:     p.Validation.Len(),
		batch:      p.Batch,
		tol:        p.Tol,
		l1:         p.L1,
		l2:         p.L2,
	}
	row := 0
	offsets := p.Offsets()
	for at := range p.Layers() {
		l.list = append(l.list, layer{p.Sizes[at], p.Sizes[at+1], number(p.Skips(at)), offsets[at], row})
		row += p.Sizes[at] + 1
	}
	rows := 2*l.units + slices.Max(p.Sizes)
	gradients := 1
	if shared := rows * (tile + 1) * l.size; shared <= mostShared && slices.Max(p.Sizes[1:]) <= widestFused {
		l.shared = shared
		gradients = parts(p.Batch)
	} else {
		tilesNeeded := par.Count(max(p.Samples, l.checks), tile)
		tilesThatFit := min(workBytes/l.size, mostElements) / rows / tile
		l.span = tile * max(1, min(tilesNeeded, tilesThatFit))
	}
	l.slotBytes = par.Count(int(unsafe.Sizeof(slotHeader{})), align) * align
	reserve := func(elements int) (at int) {
		at = l.slotBytes
		l.slotBytes += par.Count(elements*l.size, align) * align
		return at
	}
	l.wAt = reserve(l.count)
	l.mAt = reserve(l.count)
	l.vAt = reserve(l.count)
	l.bestAt = reserve(l.count)
	l.dataAt = reserve((l.inputs + l.outputs) * l.samples)
	l.gradientAt = reserve(gradients * l.count)
	l.workAt = reserve(rows * l.span)
	return l
}

// lossBytes is the size of one trial's losses in a block.
const lossBytes = 2 * 8 * mostEpochs

// common returns the sizes of what all trials share.
func (l *layout) common(p *dnn.Plan) (validation, steps, orders int) {
	validation = (l.inputs + l.outputs) * l.checks * l.size
	steps = int(unsafe.Sizeof(dnn.Step{})) * p.BlockEpochs() * p.Steps()
	if p.Steps() > 1 {
		orders = int(unsafe.Sizeof(int32(0))) * p.BlockEpochs() * p.Samples
	}
	return validation, steps, orders
}

// parts returns how many blocks share a sweep over so many samples.
func parts(samples int) int { return min(par.Count(samples, tile), mostParts) }

func (l *layout) slot(i int) cu.DevicePtr { return l.slots + cu.DevicePtr(i*l.slotBytes) }

// rows returns the first slot's work space from a row on, as a matrix with a column for each row.
func (l *layout) rows(row int) matrix {
	return matrix{at: l.slots + cu.DevicePtr(l.workAt+row*l.span*l.size), stride: l.span}
}

// parameters returns a layer's part of the weights or of the gradient, with a column for each output.
func (l *layout) parameters(start int, of layer) matrix {
	return matrix{at: l.slots + cu.DevicePtr(start+of.weights*l.size), stride: of.inputs + 1}
}
