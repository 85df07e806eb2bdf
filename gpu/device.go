//go:build cuda

package gpu

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"gorgonia.org/cu"

	"ersatz/builtins/num/family/dnn"
	"ersatz/builtins/num/limit"
)

//go:embed kernels/kernels.ptx
var ptx string

// A device is the first GPU. One job has it at a time.
type device struct {
	context cu.CUContext
	stream  cu.Stream
	blas    blas
	kernels map[string]cu.Function
	turn    chan struct{}

	memory     int // that a job may take
	mostShared int
}

func count() (int, error) {
	n, err := 0, initDriver()
	if err == nil {
		n, err = cu.NumDevices()
	}
	if err == nil && n == 0 {
		err = errors.New("there is none")
	}
	if err != nil {
		return 0, fmt.Errorf(`CUDA finds no GPU: %w. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use device="cpu"`, err)
	}
	return n, nil
}

// Describe returns a line for each GPU.
func Describe() (lines []string, err error) {
	n, err := count()
	for i := 0; err == nil && i < n; i++ {
		name, noName := cu.Device(i).Name()
		bytes, noSize := cu.Device(i).TotalMem()
		lines, err = append(lines, fmt.Sprintf("%s, %s", name, limit.Size(float64(bytes)))), errors.Join(noName, noSize)
	}
	return lines, err
}

// Open returns the first GPU.
func Open() (dnn.Device, error) {
	d, err := first()
	if err != nil {
		return nil, err
	}
	return d, nil
}

var first = sync.OnceValues(func() (*device, error) {
	if _, err := count(); err != nil {
		return nil, err
	}
	d := &device{kernels: map[string]cu.Function{}, turn: make(chan struct{}, 1)}
	var err error
	if d.context, err = cu.Device(0).RetainPrimaryCtx(); err != nil {
		return nil, fmt.Errorf("CUDA: %w", err)
	}
	return d, d.do(d.start)
})

func (d *device) start() error {
	const staticShared = 8 * threads
	module, err := cu.LoadData(ptx)
	if err != nil {
		return fmt.Errorf("the kernels need a driver for CUDA 12 or later, and compute capability 7.5: %w", err)
	}
	// The stream is a blocking one, so plain copies wait for it and it for them.
	if d.stream, err = cu.MakeStream(cu.DefaultStream); err != nil {
		return err
	}
	if d.mostShared, err = cu.Device(0).Attribute(mostSharedAttribute); err != nil {
		return err
	}
	d.mostShared -= staticShared
	for _, name := range []string{"load", "activate", "gate", "miss", "fused", "judge", "update", "tick"} {
		for _, full := range []string{name + "32", name + "64"} {
			if d.kernels[full], err = module.Function(full); err == nil && name == "fused" {
				err = allowShared(d.kernels[full], d.mostShared)
			}
			if err != nil {
				return err
			}
		}
	}
	if d.blas, err = newBLAS(d.stream); err != nil {
		return err
	}
	free, _, err := cu.MemInfo()
	d.memory = int(free) / 4 * 3
	return err
}

// do runs f on a thread that has the device's context.
func (d *device) do(f func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := cu.SetCurrentContext(d.context)
	if err == nil {
		err = f()
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		return fmt.Errorf("CUDA: %w", err)
	}
	return err
}

func (*device) Name() string { return "gpu" }

// Gains asks for about a second of one core's work, which covers starting the driver and the transfers.
func (*device) Gains(multiplications float64) bool { return multiplications > 3e10 }

// layout splits the samples of a pass once it would take more than a small share of the memory.
func (d *device) layout(p *dnn.Plan) *layout { return newLayout(p, d.mostShared, d.memory/64) }

func checkActivation(a dnn.Activation) error {
	if !a.Compiled() {
		return fmt.Errorf(`the activation %q has no kernel for the GPU; use device="cpu"`, a)
	}
	return nil
}

func (d *device) Capacity(p *dnn.Plan) (int, error) {
	const mostSlots = 4096
	if err := checkActivation(p.Activation); err != nil {
		return 0, err
	}
	l := d.layout(p)
	validation, steps, orders := l.common(p)
	each, common := l.slotBytes+lossBytes, validation+steps+orders
	if each+common > d.memory {
		return 0, fmt.Errorf(`one trial needs %s on the GPU, which has %s to spare; use device="cpu"`, limit.Size(float64(each+common)), limit.Size(float64(d.memory)))
	}
	return min(mostSlots, (d.memory-common)/each), nil
}
