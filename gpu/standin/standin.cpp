// A stand-in for libcuda and libcublas, for tests on a machine with no GPU. It runs the real kernel source on the
// CPU, checks arguments and bounds, and fills new memory with NaN. Threads run one at a time between barriers, in
// an order that flips from block to block, so a missing barrier shows. It says nothing about the PTX or speed.
//
// STANDIN_NO_DEVICE hides the device. STANDIN_FAIL=N makes the Nth call that can fail, from then on, do so.
#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "threads.h"
#include "../kernels/kernels.cu"

namespace {

const size_t capacity = size_t(1) << 30, page = 4096, mostShared = 99 << 10;
std::map<CUdeviceptr, size_t> allocations;
size_t used;
thread_local bool hasContext;
bool initialised;

typedef std::vector<std::function<void()>> Graph;
Graph *capturing;

struct Function {
  void (*entry)(const Plan *, i64, i64, i64);
  size_t shared;
};

struct Handle {
  bool stream, workspace;
};

bool inside(const void *at, size_t bytes) {
  auto next = allocations.upper_bound((CUdeviceptr)at);
  return next != allocations.begin() && (CUdeviceptr)at + bytes <= std::prev(next)->first + std::prev(next)->second;
}

bool injected() {
  const char *text = getenv("STANDIN_FAIL");
  if (!text) return false;
  int left = atoi(text) - 1;
  left ? setenv("STANDIN_FAIL", std::to_string(left).c_str(), 1) : unsetenv("STANDIN_FAIL");
  return left == 0;
}

void enqueue(std::function<void()> work) { capturing ? capturing->push_back(work) : work(); }

#define REQUIRE(condition, error) \
  if (!(condition)) return error
#define ENTER                                    \
  REQUIRE(hasContext, CUDA_ERROR_INVALID_CONTEXT); \
  REQUIRE(!injected(), CUDA_ERROR_OUT_OF_MEMORY)
// The calls that wait for the default stream are not allowed during a capture.
#define ENTER_WAITING \
  ENTER;              \
  REQUIRE(!capturing, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT)

CUresult copy(void *to, const void *from, size_t bytes, bool valid) {
  ENTER_WAITING;
  REQUIRE(valid, CUDA_ERROR_INVALID_VALUE);
  memcpy(to, from, bytes);
  return CUDA_SUCCESS;
}

template <class T>
cublasStatus_t gemm(cublasHandle_t handle, bool ta, bool tb, int m, int n, int k, T alpha, const T *a, int lda, i64 sa, const T *b, int ldb,
                    i64 sb, T beta, T *c, int ldc, i64 sc, int batch) {
  auto fits = [&](const T *at, int rows, int columns, int ld, i64 stride) {
    return ld >= rows && (size_t)at % sizeof(T) == 0 && inside(at, sizeof(T) * ((batch - 1) * stride + i64(columns - 1) * ld + rows));
  };
  REQUIRE(hasContext && ((Handle *)handle)->stream && ((Handle *)handle)->workspace, CUBLAS_STATUS_NOT_INITIALIZED);
  REQUIRE(!injected(), CUBLAS_STATUS_EXECUTION_FAILED);
  REQUIRE(m > 0 && n > 0 && k > 0 && batch > 0 && fits(a, ta ? k : m, ta ? m : k, lda, sa) && fits(b, tb ? n : k, tb ? k : n, ldb, sb) &&
              fits(c, m, n, ldc, sc), CUBLAS_STATUS_INVALID_VALUE);
  enqueue([=] {
    for (int s = 0; s < batch; s++)
      for (int j = 0; j < n; j++)
        for (int i = 0; i < m; i++) {
          T sum = 0, &out = c[s * sc + i64(j) * ldc + i];
          for (i64 t = 0; t < k; t++) sum += a[s * sa + (ta ? i64(i) * lda + t : t * lda + i)] * b[s * sb + (tb ? t * ldb + j : i64(j) * ldb + t)];
          out = alpha * sum + (beta == 0 ? 0 : beta * out);
        }
  });
  return CUBLAS_STATUS_SUCCESS;
}

}  // namespace

extern "C" {

CUresult cuInit(unsigned) { return (initialised = !getenv("STANDIN_NO_DEVICE")) ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE; }
CUresult cuGetErrorString(CUresult r, const char **text) { return *text = r == CUDA_ERROR_NO_DEVICE ? "no CUDA-capable device is detected" : "failed", CUDA_SUCCESS; }
CUresult cuDeviceGetCount(int *n) { return *n = 1, initialised ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED; }
CUresult cuDeviceGetName(char *name, int n, CUdevice) { return strncpy(name, "test stand-in", n), CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice) { return *bytes = capacity, CUDA_SUCCESS; }
CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice) { return *context = (CUcontext)&used, CUDA_SUCCESS; }
CUresult cuCtxSetCurrent(CUcontext context) { return hasContext = context == (CUcontext)&used, CUDA_SUCCESS; }
CUresult cuMemGetInfo(size_t *free, size_t *all) { return *free = capacity - used, *all = capacity, CUDA_SUCCESS; }
CUresult cuStreamCreate(CUstream *stream, unsigned flags) { return *stream = (CUstream)&capturing, flags ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS; }
CUresult cuStreamSynchronize(CUstream) { return capturing ? CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED : CUDA_SUCCESS; }

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice) {
  REQUIRE(which == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, CUDA_ERROR_NOT_SUPPORTED);
  return *value = mostShared, CUDA_SUCCESS;
}

// Each allocation ends at a page that cannot be touched.
CUresult cuMemAlloc(CUdeviceptr *at, size_t bytes) {
  ENTER_WAITING;
  REQUIRE(bytes > 0, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(used + bytes <= capacity, CUDA_ERROR_OUT_OF_MEMORY);
  size_t aligned = (bytes + 7) / 8 * 8, pages = (aligned + page - 1) / page * page;
  char *start = (char *)mmap(nullptr, pages + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memset(start, 0xff, pages);
  mprotect(start + pages, page, PROT_NONE);
  allocations[*at = (CUdeviceptr)(start + pages - aligned)] = bytes;
  used += bytes;
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr at) {
  REQUIRE(hasContext && allocations.count(at), CUDA_ERROR_INVALID_VALUE);
  munmap((void *)(at / page * page), at % page + allocations[at] + page);
  used -= allocations[at];
  allocations.erase(at);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t n) { return copy((void *)to, from, n, inside((void *)to, n)); }
CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t n) { return copy(to, (void *)from, n, inside((void *)from, n)); }

CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t n) {
  return copy((void *)to, (void *)from, n, inside((void *)to, n) && inside((void *)from, n) && (to + n <= from || from + n <= to));
}

CUresult cuMemsetD8(CUdeviceptr at, unsigned char value, size_t n) { return copy((void *)at, std::string(n, value).data(), n, inside((void *)at, n)); }
CUresult cuModuleLoadData(CUmodule *module, const void *image) { return *module = (CUmodule)strdup((const char *)image), CUDA_SUCCESS; }

// A kernel must be both in the PTX and in this library.
CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  void *entry = dlsym(RTLD_DEFAULT, name);
  REQUIRE(entry && strstr((char *)module, (".entry " + std::string(name) + "(").c_str()), CUDA_ERROR_NOT_FOUND);
  return *function = (CUfunction) new Function{(decltype(Function::entry))entry, 46 << 10}, CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute which, int bytes) {
  REQUIRE(which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && bytes + sizeof(double) * threads <= mostShared, CUDA_ERROR_INVALID_VALUE);
  return ((Function *)function)->shared = bytes, CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared,
                        CUstream stream, void **params, void **) {
  ENTER;
  Function f = *(Function *)function;
  const Plan *plan = *(Plan **)params[0];
  i64 a = *(i64 *)params[1], b = *(i64 *)params[2], c = *(i64 *)params[3];
  REQUIRE(stream && gx > 0 && gy > 0 && gy < 65536 && gz == 1 && bx == threads && by * bz == 1 && shared <= f.shared, CUDA_ERROR_INVALID_VALUE);
  REQUIRE(inside(plan, sizeof(Plan)) && inside(plan->slots, gy * plan->slotBytes) && size_t(plan->wAt) >= sizeof(Slot), CUDA_ERROR_ILLEGAL_ADDRESS);
  enqueue([=] { runGrid(gx, gy, bx, shared, [=] { f.entry(plan, a, b, c); }); });
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream, CUstreamCaptureMode) {
  ENTER_WAITING;
  return capturing = new Graph, CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream, CUgraph *graph) {
  REQUIRE(capturing, CUDA_ERROR_ILLEGAL_STATE);
  return *graph = (CUgraph)capturing, capturing = nullptr, CUDA_SUCCESS;
}

// A graph counts as a byte of memory, so that one that is never destroyed shows as a leak.
CUresult cuGraphInstantiateWithFlags(CUgraphExec *exec, CUgraph graph, unsigned long long) {
  ENTER;
  return *exec = (CUgraphExec) new Graph(*(Graph *)graph), used++, CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph) { return delete (Graph *)graph, CUDA_SUCCESS; }
CUresult cuGraphExecDestroy(CUgraphExec exec) { return delete (Graph *)exec, used--, CUDA_SUCCESS; }

CUresult cuGraphLaunch(CUgraphExec exec, CUstream) {
  ENTER_WAITING;
  for (auto &work : *(Graph *)exec) work();
  return CUDA_SUCCESS;
}

const char *cublasGetStatusString(cublasStatus_t) { return "failed"; }
cublasStatus_t cublasCreate(cublasHandle_t *h) { return *h = (cublasHandle_t) new Handle{}, CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetStream(cublasHandle_t h, cudaStream_t stream) { return *(Handle *)h = {stream != nullptr, false}, CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetWorkspace(cublasHandle_t h, void *at, size_t n) { return ((Handle *)h)->workspace = inside(at, n), CUBLAS_STATUS_SUCCESS; }
cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t mode) { return mode == CUBLAS_DEFAULT_MATH ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED; }

#define GEMM(name, T)                                                                                                                        \
  cublasStatus_t name(cublasHandle_t h, cublasOperation_t ta, cublasOperation_t tb, int m, int n, int k, const T *alpha, const T *a, int lda, \
                      i64 sa, const T *b, int ldb, i64 sb, const T *beta, T *c, int ldc, i64 sc, int batch) {                                \
    return gemm(h, ta == CUBLAS_OP_T, tb == CUBLAS_OP_T, m, n, k, *alpha, a, lda, sa, b, ldb, sb, *beta, c, ldc, sc, batch);                 \
  }
GEMM(cublasSgemmStridedBatched, float)
GEMM(cublasDgemmStridedBatched, double)
}
