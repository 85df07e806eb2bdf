//go:build !cuda

package gpu

import (
	"errors"

	"ersatz/builtins/num/family/dnn"
)

var errNoCUDA = errors.New(`this ersatz was built without CUDA; ` +
	`build it with gpu/build.sh (see docs/gpu.md), or use device="cpu"`)

// Open returns the first GPU.
func Open() (dnn.Device, error) { return nil, errNoCUDA }

// Describe returns a line for each GPU.
func Describe() ([]string, error) { return nil, errNoCUDA }
