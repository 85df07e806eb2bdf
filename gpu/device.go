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
	const noGPU = `CUDA finds no GPU: %w. Check nvidia-smi and CUDA_VISIBLE_DEVICES, or use device="cpu"`
	if err := initDriver(); err != nil {
		return 0, fmt.Errorf(noGPU, err)
	}
	n, err := cu.NumDevices()
	if err != nil {
		return 0, fmt.Errorf(noGPU, err)
	}
	if n == 0 {
		return 0, fmt.Errorf(noGPU, errors.New("there is none"))
	}
	return n, nil
}

// Describe returns a line for each GPU.
func Describe() ([]string, error) {
	n, err := count()
	if err != nil {
		return nil, err
	}
	var lines []string
	for i := range n {
		name, errName := cu.Device(i).Name()
		bytes, errSize := cu.Device(i).TotalMem()
		lines = append(lines, fmt.Sprintf("%s, %s", name, limit.Size(float64(bytes))))
		if err := errors.Join(errName, errSize); err != nil {
			return lines, err
		}
	}
	return lines, nil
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
	d.context, err = cu.Device(0).RetainPrimaryCtx()
	if err != nil {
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
	d.stream, err = cu.MakeStream(cu.DefaultStream)
	if err != nil {
		return err
	}
	d.mostShared, err = cu.Device(0).Attribute(mostSharedAttribute)
	if err != nil {
		return err
	}
	d.mostShared -= staticShared
	for _, name := range []string{"load", "activate", "gate", "residual", "fused", "judge", "update", "tick"} {
		for _, full := range []string{name + "32", name + "64"} {
			d.kernels[full], err = module.Function(full)
			if err == nil && name == "fused" {
				err = allowShared(d.kernels[full], d.mostShared)
			}
			if err != nil {
				return err
			}
		}
	}
	d.blas, err = newBLAS(d.stream)
	if err != nil {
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
	if a.IsTraced() {
		return errors.New(`an activation that is a function runs only on the CPU; use device="cpu"`)
	}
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
	each := l.slotBytes + lossBytes
	common := validation + steps + orders
	if each+common > d.memory {
		return 0, fmt.Errorf(`one trial needs %s on the GPU, which has %s to spare; use device="cpu"`,
			limit.Size(float64(each+common)), limit.Size(float64(d.memory)))
	}
	return min(mostSlots, (d.memory-common)/each), nil
}
