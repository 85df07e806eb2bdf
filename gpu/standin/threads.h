// CUDA's language on the CPU, for x86-64. Each thread of a block is a fiber, which a barrier suspends.
#pragma once

#undef __device__
#undef __global__
#undef __shared__
#undef __launch_bounds__
#define __device__
#define __global__
#define __shared__ static
#define __launch_bounds__(threads)
#define DYNAMIC_SHARED(name) double *name = (double *)sharedMemory.data()

using std::fma;
using std::min;
using std::sqrt;

static struct { unsigned x, y; } threadIdx, blockIdx, gridDim;
static std::string sharedMemory;

template <class To, class From> To recast(From x) { return __builtin_bit_cast(To, x); }
#define __float_as_uint recast<unsigned>
#define __uint_as_float recast<float>
#define __double_as_longlong recast<long long>
#define __longlong_as_double recast<double>

// switchStack saves the registers and the stack pointer in from, and goes on from to.
__attribute__((naked, noipa)) static void switchStack(void **from, void *to) {
  asm("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; mov %rsp, (%rdi); mov %rsi, %rsp;"
      "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
}

static void *scheduler, *fibers[1024];
static std::function<void()> body;

static void __syncthreads() { switchStack(&fibers[threadIdx.x], scheduler); }

static void fiberMain() {
  body();
  void *unused;
  fibers[threadIdx.x] = nullptr;
  switchStack(&unused, scheduler);
}

static void runGrid(unsigned width, unsigned height, unsigned count, size_t shared, std::function<void()> kernel) {
  const size_t words = 2056, guard = 256;
  alignas(16) static void *stacks[1024][words];
  static bool reverse;
  body = kernel, gridDim = {width, height};
  for (unsigned block = 0; block < width * height; block++) {
    blockIdx = {block % width, block / width}, reverse = !reverse;
    sharedMemory.assign(shared + guard, '\xff');
    for (unsigned t = 0; t < count; t++) stacks[t][words - 2] = (void *)fiberMain, fibers[t] = &stacks[t][words - 8];
    for (unsigned waiting = count; waiting > 0;) {
      for (unsigned t = 0; t < count; t++) threadIdx.x = reverse ? count - 1 - t : t, switchStack(&scheduler, fibers[threadIdx.x]);
      waiting = count - std::count(fibers, fibers + count, nullptr);
      if (waiting % count) abort();  // only some threads came to a barrier
    }
    if (sharedMemory.substr(shared) != std::string(guard, '\xff')) abort();
  }
}
