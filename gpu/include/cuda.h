// This file comes first on the include path, and adapts the toolkit's cuda.h to gorgonia.org/cu.
#pragma once
#include_next <cuda.h>

// cu initialises the driver when the program starts, and exits if there is no device. It gets a call that does
// nothing. Package gpu makes the real one when a GPU is first wanted.
static inline CUresult ersatzInit(unsigned int flags) { return cuInit(flags); }
static inline CUresult ersatzSkipInit(unsigned int flags) { return CUDA_SUCCESS; }
#define cuInit ersatzSkipInit

#if CUDA_VERSION >= 13000
// CUDA 13 changed the arguments of five calls that cu wraps and Ersatz never makes. The driver still has the old ones.
#undef cuCtxCreate
#undef cuMemAdvise
#undef cuMemPrefetchAsync
#undef cuGraphAddDependencies
#undef cuGraphGetEdges
#define cuCtxCreate cuCtxCreate_v2
CUresult cuCtxCreate(CUcontext *, unsigned int, CUdevice);
CUresult cuMemAdvise(CUdeviceptr, size_t, CUmem_advise, CUdevice);
CUresult cuMemPrefetchAsync(CUdeviceptr, size_t, CUdevice, CUstream);
CUresult cuGraphAddDependencies(CUgraph, const CUgraphNode *, const CUgraphNode *, size_t);
CUresult cuGraphGetEdges(CUgraph, CUgraphNode *, CUgraphNode *, size_t *);
#endif
