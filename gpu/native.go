//go:build cuda

package gpu

// This file has what gorgonia.org/cu lacks: batched products on a stream, and graph capture.

/*
#cgo LDFLAGS: -lcuda -lcublas
#include <cuda.h>
#include <cublas_v2.h>

static cublasStatus_t multiply(cublasHandle_t h, int wide, int ta, int tb, int m, int n, int k, CUdeviceptr a, int lda,
		CUdeviceptr b, int ldb, int add, CUdeviceptr c, int ldc, long long stride, int batch) {
	cublasOperation_t opa = ta ? CUBLAS_OP_T : CUBLAS_OP_N, opb = tb ? CUBLAS_OP_T : CUBLAS_OP_N;
	if (wide) {
		double one = 1, beta = add;
		return cublasDgemmStridedBatched(h, opa, opb, m, n, k, &one, (double *)a, lda, stride,
			(double *)b, ldb, stride, &beta, (double *)c, ldc, stride, batch);
	}
	float one = 1, beta = add;
	return cublasSgemmStridedBatched(h, opa, opb, m, n, k, &one, (float *)a, lda, stride,
		(float *)b, ldb, stride, &beta, (float *)c, ldc, stride, batch);
}

// Setting the stream resets the workspace, so that comes second. A fixed workspace lets products be captured, and
// makes them repeat. The default math mode uses no TF32.
static cublasStatus_t startBLAS(cublasHandle_t *h, CUstream stream, CUdeviceptr workspace, size_t bytes) {
	cublasStatus_t s = cublasCreate(h);
	if (!s) s = cublasSetStream(*h, stream);
	if (!s) s = cublasSetWorkspace(*h, (void *)workspace, bytes);
	return s ? s : cublasSetMathMode(*h, CUBLAS_DEFAULT_MATH);
}

static CUresult beginCapture(CUstream stream) {
	return cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
}

static CUresult endCapture(CUstream stream, CUgraphExec *exec) {
	CUgraph graph;
	CUresult r = cuStreamEndCapture(stream, &graph);
	if (r) return r;
	r = cuGraphInstantiateWithFlags(exec, graph, 0);
	cuGraphDestroy(graph);
	return r;
}
*/
import "C"

import (
	"cmp"
	"fmt"
	"unsafe"

	"gorgonia.org/cu"
)

func driverError(r C.CUresult) error {
	if r == C.CUDA_SUCCESS {
		return nil
	}
	var text *C.char
	C.cuGetErrorString(r, &text)
	return fmt.Errorf("%s (error %d)", C.GoString(text), r)
}

func blasError(s C.cublasStatus_t) error {
	if s == C.CUBLAS_STATUS_SUCCESS {
		return nil
	}
	return fmt.Errorf("cuBLAS: %s", C.GoString(C.cublasGetStatusString(s)))
}

func initDriver() error { return driverError(C.ersatzInit(0)) }

func handle(s cu.Stream) C.CUstream { return C.CUstream(unsafe.Pointer(s.C())) }

// allowShared lets a kernel take more than the usual 48 KiB of shared memory.
func allowShared(f cu.Function, bytes int) error {
	const attribute = C.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
	function := *(*C.CUfunction)(unsafe.Pointer(&f))
	return driverError(C.cuFuncSetAttribute(function, attribute, C.int(bytes)))
}

const mostSharedAttribute = cu.DeviceAttribute(C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)

type blas struct{ h C.cublasHandle_t }

func newBLAS(stream cu.Stream) (blas, error) {
	const workspaceBytes = 32 << 20
	var b blas
	workspace, err := cu.MemAlloc(workspaceBytes)
	if err == nil {
		err = blasError(C.startBLAS(&b.h, handle(stream), C.CUdeviceptr(workspace), workspaceBytes))
	}
	return b, err
}

// A matrix is column-major, in the first of some slots.
type matrix struct {
	at         cu.DevicePtr
	stride     int
	transposed bool
}

func (m matrix) t() matrix { return matrix{m.at, m.stride, !m.transposed} }

func flag(b bool) C.int { return C.int(number(b)) }

// multiply sets the m x n matrix c to a b, or adds that to it, in each of some slots.
func (b blas) multiply(l *layout, slots int, c, x, y matrix, m, n, k int, add bool) error {
	status := C.multiply(b.h, flag(l.size == 8), flag(x.transposed), flag(y.transposed),
		C.int(m), C.int(n), C.int(k),
		C.CUdeviceptr(x.at), C.int(x.stride),
		C.CUdeviceptr(y.at), C.int(y.stride),
		flag(add), C.CUdeviceptr(c.at), C.int(c.stride),
		C.longlong(l.slotBytes/l.size), C.int(slots))
	return blasError(status)
}

// A graph is a recorded sequence of kernels.
type graph struct{ exec C.CUgraphExec }

// capture records what enqueue puts on a stream.
func capture(stream cu.Stream, enqueue func() error) (g graph, err error) {
	if err := driverError(C.beginCapture(handle(stream))); err != nil {
		return g, err
	}
	err = enqueue()
	err = cmp.Or(err, driverError(C.endCapture(handle(stream), &g.exec)))
	return g, err
}

func (g graph) launch(stream cu.Stream) error {
	return driverError(C.cuGraphLaunch(g.exec, handle(stream)))
}

func (g graph) destroy() {
	if g.exec != nil {
		C.cuGraphExecDestroy(g.exec)
	}
}
