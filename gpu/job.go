//go:build cuda

package gpu

import (
	"context"
	"strconv"
	"unsafe"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/cu"

	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/model"
	"ersatz/builtins/num/par"
	"ersatz/builtins/num/simd"
	"ersatz/builtins/num/work"
)

// A job has the device, and some slots on it. Its first error sticks, and nothing is done after it.
type job struct {
	*device
	*layout
	live   int // the slots in use
	plan   cu.DevicePtr
	owned  []cu.DevicePtr
	graphs []graph
	err    error
}

// begin waits for the device's turn. The job must be ended.
func (d *device) begin(ctx context.Context, l *layout, slots int) (*job, error) {
	select {
	case d.turn <- struct{}{}:
		return &job{device: d, layout: l, live: slots}, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// end frees all that the job has taken, whatever has gone wrong.
func (j *job) end() {
	_ = j.do(func() error {
		_ = j.stream.Synchronize()
		j.dropGraphs()
		for _, at := range j.owned {
			_ = cu.MemFree(at)
		}
		return nil
	})
	<-j.turn
}

func (j *job) dropGraphs() {
	for _, g := range j.graphs {
		g.destroy()
	}
	j.graphs = nil
}

func (j *job) try(f func() error) {
	if j.err == nil {
		j.err = f()
	}
}

// run runs steps on the device's thread, and returns the job's error.
func (j *job) run(steps func()) error {
	return j.do(func() error {
		steps()
		return j.err
	})
}

func (j *job) alloc(bytes int) (at cu.DevicePtr) {
	j.try(func() (err error) {
		at, err = cu.MemAlloc(int64(max(bytes, 8)))
		if err == nil {
			j.owned = append(j.owned, at)
		}
		return err
	})
	return at
}

func byteSize[T any](values []T) int64 { return int64(len(values)) * int64(unsafe.Sizeof(*new(T))) }

func upload[T any](j *job, at cu.DevicePtr, values []T) {
	if len(values) > 0 {
		j.try(func() error { return cu.MemcpyHtoD(at, unsafe.Pointer(&values[0]), byteSize(values)) })
	}
}

func download[T any](j *job, values []T, at cu.DevicePtr) {
	j.try(func() error { return cu.MemcpyDtoH(unsafe.Pointer(&values[0]), at, byteSize(values)) })
}

// put uploads numbers in the job's precision, and get downloads them.
func (j *job) put(at cu.DevicePtr, values []float64) {
	if j.size == 8 {
		upload(j, at, values)
		return
	}
	singles := make([]float32, len(values))
	simd.Convert(singles, values)
	upload(j, at, singles)
}

func (j *job) get(at cu.DevicePtr, n int) []float64 {
	values := make([]float64, n)
	if j.size == 8 {
		download(j, values, at)
		return values
	}
	singles := make([]float32, n)
	download(j, singles, at)
	simd.Convert(values, singles)
	return values
}

// putColumns uploads the columns of some matrices, so many numbers apart.
func (j *job) putColumns(at cu.DevicePtr, stride int, matrices ...*mat.Dense) {
	for _, a := range matrices {
		rows, columns := a.Dims()
		values := make([]float64, columns*stride)
		for k := range columns {
			mat.Col(values[k*stride:][:rows], k, a)
		}
		j.put(at, values)
		at += cu.DevicePtr(len(values) * j.size)
	}
}

// publish makes the slots, and puts the plan where the kernels read it.
func (j *job) publish() {
	j.slots = j.alloc(j.live * j.slotBytes)
	j.layers = j.alloc(int(byteSize(j.list)))
	j.plan = j.alloc(int(unsafe.Sizeof(j.devicePlan)))
	upload(j, j.layers, j.list)
	upload(j, j.plan, []devicePlan{j.devicePlan})
}

// launch starts a kernel on so many blocks for each slot.
func (j *job) launch(name string, blocks, a, b, c int) {
	args := [4]int{int(j.plan), a, b, c}
	pointers := make([]unsafe.Pointer, len(args))
	for i := range args {
		pointers[i] = unsafe.Pointer(&args[i])
	}
	shared := 0
	if name == "fused" {
		shared = j.shared
	}
	kernel := j.kernels[name+strconv.Itoa(8*j.size)]
	j.try(func() error { return kernel.Launch(blocks, j.live, 1, threads, 1, 1, shared, j.stream, pointers) })
}

// blocksFor returns how many blocks should share so many elements.
func blocksFor(elements int) int {
	const perThread, mostBlocks = 4, 4096
	return min(par.Count(elements, perThread*threads), mostBlocks)
}

func (j *job) multiply(c, a, b matrix, m, n, k int, add bool) {
	j.try(func() error { return j.blas.multiply(j.layout, j.live, c, a, b, m, n, k, add) })
}

// forward takes n samples of a source, from first on, through the network.
func (j *job) forward(source, first, n int) {
	j.launch("load", blocksFor(n*(j.inputs+1)), source, first, n)
	for at, l := range j.list {
		outputs := j.rows(l.row + l.inputs + 1)
		j.multiply(outputs, j.rows(l.row), j.parameters(j.wAt, l), n, l.outputs, l.inputs+1, false)
		if at < len(j.list)-1 {
			j.launch("activate", blocksFor(n*(l.outputs+1)), at, n, 0)
		}
	}
}

// sweep measures the loss on so many samples of a source. If asked, it leaves the gradient in some parts,
// and returns their number.
func (j *job) sweep(source, samples int, gradient bool) int {
	if j.shared > 0 {
		j.launch("fused", parts(samples), source, samples, number(gradient))
		return parts(samples)
	}
	for first := 0; first < samples; first += j.span {
		n := min(j.span, samples-first)
		j.forward(source, first, n)
		j.launch("residual", min(blocksFor(n*j.outputs), mostParts), source, first, samples)
		for at := len(j.list) - 1; at >= 0 && gradient; at-- {
			l := j.list[at]
			delta := j.rows(j.units + l.row + l.inputs + 1)
			j.multiply(j.parameters(j.gradientAt, l), j.rows(l.row).t(), delta, l.inputs+1, l.outputs, n, first > 0)
			if at > 0 {
				j.multiply(j.rows(2*j.units), delta, j.parameters(j.wAt, l).t(), n, l.inputs, l.outputs, l.skips != 0)
				j.launch("gate", blocksFor(n*l.inputs), at, n, 0)
			}
		}
	}
	return 1
}

// Eval implements dnn.Device.
func (d *device) Eval(ctx context.Context, n *dnn.Network, X, Y *mat.Dense) error {
	const mostPoints = 1 << 16
	if err := checkActivation(n.Activation); err != nil {
		return err
	}
	m := X.RawMatrix().Rows
	plan := &dnn.Plan{Architecture: n.Architecture, Samples: min(m, mostPoints), Batch: 1}
	j, err := d.begin(ctx, newLayout(plan, 0, d.memory/8), 1)
	if err != nil {
		return err
	}
	defer j.end()
	task := work.Start(ctx, "evaluating", m)
	defer task.End()
	return j.run(func() {
		j.publish()
		j.put(j.slots+cu.DevicePtr(j.wAt), n.Params)
		for first, size := 0, min(j.span, j.samples); first < m && j.err == nil; first += size {
			count := min(size, m-first)
			j.putColumns(j.slots+cu.DevicePtr(j.dataAt), j.samples, model.Rows(X, first, first+count))
			j.forward(allSamples, 0, count)
			for k := range j.outputs {
				model.Rows(Y, first, first+count).SetCol(k, j.get(j.rows(j.units-j.outputs-1+k).at, count))
			}
			task.Add(count)
			j.try(ctx.Err)
		}
	})
}
