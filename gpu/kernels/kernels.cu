// The kernels of training, in both precisions. gpu/ptx.sh compiles this file to kernels.ptx.
//
// Each trial has a slot of memory, and blockIdx.y is the slot. As on the CPU, a buffer has a row per unit and a
// column per sample, and a row of ones makes each bias a weight. A wide network goes through cuBLAS, with a kernel
// between the products. A narrow one would spend its time on launches, so one kernel takes a tile of samples
// through all of it in shared memory. Both use the same steps, below. No sum depends on the order of threads.

typedef long long i64;

#ifndef DYNAMIC_SHARED  // the test stand-in has its own
#define DYNAMIC_SHARED(name) extern __shared__ double name[]
#endif

__device__ inline unsigned bits(float x) { return __float_as_uint(x); }
__device__ inline unsigned long long bits(double x) { return __double_as_longlong(x); }
__device__ inline float real(unsigned b) { return __uint_as_float(b); }
__device__ inline double real(unsigned long long b) { return __longlong_as_double(b); }

#include "formulas.cuh"

// These constants and three structures have twins in layout.go.
const int threads = 256, tile = 32, mostParts = 128, mostEpochs = 2048;

struct Layer {
  i64 inputs, outputs, skips;
  i64 weights;  // where they start among the parameters
  i64 row;      // where its inputs start among the units; its outputs follow
};

struct Plan {
  i64 layerCount, activation, update, proximal, count, units, inputs, outputs, samples, checks, batch, span;
  i64 slotBytes, wAt, mAt, vAt, bestAt, dataAt, gradientAt, workAt;  // within a slot
  double tol, l1, l2;
  const Layer *layers;
  char *slots;
  const void *validation;
  const double *steps;  // rate, a and b of each
  const int *orders;
  double *losses;  // by trial: mostEpochs on the samples, and as many on the validation set
  i64 *stops;      // by trial: whether it has stopped
};

struct Slot {
  i64 trial, epoch, step, stopped, improved;  // epoch and step count within the block
  double ceiling, least;
  double sums[2][mostParts];  // of squared errors, on the samples and on the validation set
};

// What a pass runs over.
enum Source { allSamples, validationSet, miniBatch };

// A Pass is one slot's view of count samples from first on, and this thread's share of the work on them.
template <class T> struct Pass {
  const Plan &p;
  Slot &slot;
  T *work;
  i64 stride, source, first, count, start, step;

  __device__ T *at(i64 offset) const { return (T *)((char *)&slot + offset); }
  __device__ T *values(i64 row) const { return work + row * stride; }
  // The activations' slopes, which the backward pass turns into the gradient by each affine output.
  __device__ T *slopes(i64 row) const { return values(p.units + row); }
  __device__ T *back() const { return values(2 * p.units); }

  // sample returns a coordinate of a sample, counting the outputs after the inputs.
  __device__ T sample(i64 coordinate, i64 s) const {
    if (source == validationSet) return ((const T *)p.validation)[coordinate * p.checks + first + s];
    i64 i = first + s, steps = (p.samples + p.batch - 1) / p.batch;
    if (source == miniBatch) i = p.orders[slot.step / steps * p.samples + slot.step % steps * p.batch + i];
    return at(p.dataAt)[coordinate * p.samples + i];
  }

  // each calls f(row, sample) for this thread's share of so many rows. A pass has fewer than 2^31 elements.
  template <class F> __device__ void each(i64 rows, F f) const {
    for (unsigned e = start, n = count; e < rows * n; e += step) f(e / n, e % n);
  }

  __device__ void load() const {
    each(p.inputs + 1, [&](i64 j, i64 s) { values(j)[s] = j < p.inputs ? sample(j, s) : 1; });
  }

  __device__ void activate(const Layer &l) const {
    i64 row = l.row + l.inputs + 1;
    each(l.outputs + 1, [&](i64 i, i64 s) {
      T z = 1, slope;
      if (i < l.outputs) {
        z = values(row + i)[s];
        applyActivation(p.activation, z, slope);
        if (l.skips) z += values(l.row + i)[s];
        slopes(row + i)[s] = slope;
      }
      values(row + i)[s] = z;
    });
  }

  // residual starts the backward pass of the mean over total samples, and returns this thread's squared errors.
  __device__ double residual(i64 total) const {
    i64 row = p.units - p.outputs - 1;
    T scale = 2 / T(total * p.outputs);
    double sum = 0;
    each(p.outputs, [&](i64 i, i64 s) {
      T r = values(row + i)[s] - sample(p.inputs + i, s);
      slopes(row + i)[s] = scale * r;
      sum += r * r;
    });
    return sum;
  }

  __device__ void gate(const Layer &l) const {
    each(l.inputs, [&](i64 j, i64 s) { slopes(l.row + j)[s] *= back()[j * stride + s]; });
  }
};

__device__ inline Slot &slotOf(const Plan &p) { return *(Slot *)(p.slots + blockIdx.y * p.slotBytes); }

// wide returns the pass of a whole grid, in the slot's own memory.
template <class T> __device__ Pass<T> wide(const Plan &p, i64 source, i64 first, i64 count) {
  Slot &slot = slotOf(p);
  return {p, slot, (T *)((char *)&slot + p.workAt), p.span, source, first, count, blockIdx.x * threads + threadIdx.x, gridDim.x * threads};
}

// total returns the sum of x over the block, to every thread.
__device__ inline double total(double x) {
  __shared__ double parts[threads];
  __syncthreads();
  parts[threadIdx.x] = x;
  for (unsigned half = threads / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) parts[threadIdx.x] += parts[threadIdx.x + half];
  }
  __syncthreads();
  return parts[0];
}

template <class T> __device__ void load(const Plan &p, i64 source, i64 first, i64 count) { wide<T>(p, source, first, count).load(); }
template <class T> __device__ void activate(const Plan &p, i64 layer, i64 count, i64) { wide<T>(p, 0, 0, count).activate(p.layers[layer]); }
template <class T> __device__ void gate(const Plan &p, i64 layer, i64 count, i64) { wide<T>(p, 0, 0, count).gate(p.layers[layer]); }

// residual adds to the sums of a sweep over so many samples, of which this pass has those from first on.
template <class T> __device__ void residual(const Plan &p, i64 source, i64 first, i64 samples) {
  double sum = total(wide<T>(p, source, first, samples - first < p.span ? samples - first : p.span).residual(samples));
  if (threadIdx.x == 0 && source != miniBatch) slotOf(p).sums[source][blockIdx.x] += sum;
}

// A Matrix has its element (i, k) at data[i * down + k * across].
template <class T> struct Matrix {
  T *data;
  int down, across;
};

// product sets the m x n matrix c to a b, or adds that to it. Each thread keeps 4 x 2 elements in registers. Its
// columns lie apart, so that neighbouring threads read neighbouring words.
template <class T> __device__ void product(Matrix<T> c, Matrix<T> a, Matrix<T> b, int m, int n, int depth, bool add) {
  int half = (n + 1) / 2;
  for (int e = threadIdx.x; e < (m + 3) / 4 * half; e += threads) {
    int i = e / half * 4, j[2] = {e % half, min(e % half + half, n - 1)};
    T sums[4][2] = {};
    for (int k = 0; k < depth; k++) {
      T right[2] = {b.data[k * b.down + j[0] * b.across], b.data[k * b.down + j[1] * b.across]};
      for (int r = 0; r < 4; r++) {
        T left = a.data[min(i + r, m - 1) * a.down + k * a.across];
        for (int s = 0; s < 2; s++) sums[r][s] = fma(left, right[s], sums[r][s]);
      }
    }
    for (int r = 0; r < 4; r++)
      for (int s = 0; s < 2; s++)
        if (i + r < m && j[0] + s * half < n) {
          T &out = c.data[(i + r) * c.down + j[s] * c.across];
          out = add ? out + sums[r][s] : sums[r][s];
        }
  }
}

// fused is a whole sweep of a narrow network. Each block takes every gridDim.x-th tile, and leaves a gradient of its own.
template <class T> __device__ void fused(const Plan &p, i64 source, i64 samples, i64 wantGradient) {
  DYNAMIC_SHARED(space);
  Slot &slot = slotOf(p);
  if (slot.stopped) return;
  const int stride = tile + 1;  // so that a column lies in all the banks
  double sum = 0;
  for (i64 first = blockIdx.x * tile; first < samples; first += gridDim.x * tile) {
    int n = samples - first < tile ? samples - first : tile;
    Pass<T> pass = {p, slot, (T *)space, stride, source, first, n, threadIdx.x, threads};
    T *w = pass.at(p.wAt), *g = pass.at(p.gradientAt) + blockIdx.x * p.count;
    __syncthreads();
    pass.load();
    for (i64 at = 0; at < p.layerCount; at++) {
      const Layer l = p.layers[at];
      int width = l.inputs + 1;
      __syncthreads();
      product<T>({pass.values(l.row + width), stride, 1}, {w + l.weights, width, 1}, {pass.values(l.row), stride, 1}, l.outputs, n, width, false);
      __syncthreads();
      if (at < p.layerCount - 1) pass.activate(l);
    }
    sum += pass.residual(samples);
    for (i64 at = p.layerCount - 1; at >= 0 && wantGradient; at--) {
      const Layer l = p.layers[at];
      int width = l.inputs + 1;
      Matrix<T> delta = {pass.slopes(l.row + width), stride, 1};
      __syncthreads();
      product<T>({g + l.weights, width, 1}, delta, {pass.values(l.row), 1, stride}, l.outputs, width, n, first >= gridDim.x * tile);
      if (at == 0) break;
      product<T>({pass.back(), stride, 1}, {w + l.weights, 1, width}, delta, l.inputs, n, l.outputs, l.skips);
      __syncthreads();
      pass.gate(l);
    }
  }
  sum = total(sum);
  if (threadIdx.x == 0 && source != miniBatch) slot.sums[source][blockIdx.x] += sum;
}

// judge records an epoch's losses, and decides whether its weights are the best and whether it is the last.
template <class T> __device__ void judge(const Plan &p, i64, i64, i64) {
  Slot &slot = slotOf(p);
  T *w = (T *)((char *)&slot + p.wAt);
  double loss = 0, score = 0;
  if (threadIdx.x < mostParts) {
    loss = slot.sums[allSamples][threadIdx.x] / (p.samples * p.outputs);
    score = slot.sums[validationSet][threadIdx.x];
    slot.sums[allSamples][threadIdx.x] = slot.sums[validationSet][threadIdx.x] = 0;
  }
  if (p.l1 > 0 || p.l2 > 0)
    for (i64 i = threadIdx.x; i < p.count; i += threads) loss += Penalty(w[i], T(p.l1), T(p.l2));
  loss = total(loss);
  score = p.checks ? total(score) / (p.checks * p.outputs) : loss;
  if (threadIdx.x != 0) return;
  slot.improved = !slot.stopped && score < slot.least;
  if (slot.stopped) return;
  if (slot.improved) slot.least = score;
  p.losses[2 * slot.trial * mostEpochs + slot.epoch] = loss;
  p.losses[(2 * slot.trial + 1) * mostEpochs + slot.epoch] = score;
  slot.epoch++;
  p.stops[slot.trial] = slot.stopped = loss <= p.tol || !(loss < slot.ceiling);
}

// update keeps the weights if they are the best, and takes a step with the sum of so many gradients.
template <class T> __device__ void update(const Plan &p, i64 parts, i64, i64) {
  Pass<T> pass = wide<T>(p, 0, 0, 0);
  const Slot &slot = pass.slot;
  for (i64 i = pass.start; i < p.count; i += pass.step) {
    T &w = pass.at(p.wAt)[i], &m = pass.at(p.mAt)[i], &v = pass.at(p.vAt)[i], g = 0;
    if (slot.improved) pass.at(p.bestAt)[i] = w;
    if (slot.stopped) continue;
    for (i64 part = 0; part < parts; part++) g += pass.at(p.gradientAt)[part * p.count + i];
    if (!p.proximal && (p.l1 > 0 || p.l2 > 0)) Penalize(g, w, T(p.l1), T(p.l2));
    const double *step = p.steps + 3 * (p.batch == p.samples ? slot.epoch - 1 : slot.step);
    T rate = step[0], a = step[1], b = step[2];
    switch (p.update) {  // in the order of dnn.Update
      case 0: StepProximal(w, w, g, m, v, rate, a, b); break;
      case 1: StepAdam(w, w, g, m, v, rate, a, b); break;
      case 2: StepAdaMax(w, w, g, m, v, rate, a, b); break;
      case 3: StepAdagrad(w, w, g, m, v, rate, a, b); break;
      default: StepRMSProp(w, w, g, m, v, rate, a, b);
    }
  }
}

// tick moves on to the next mini-batch, or with restart to the start of a block.
template <class T> __device__ void tick(const Plan &p, i64 restart, i64, i64) {
  Slot &slot = slotOf(p);
  if (threadIdx.x != 0) return;
  slot.improved = 0;
  slot.step++;
  if (restart) slot.epoch = slot.step = 0;
}

// Every kernel takes the plan and three whole numbers.
#define KERNEL(name, bits, T) \
  extern "C" __global__ void __launch_bounds__(threads) name##bits(const Plan *__restrict__ plan, i64 a, i64 b, i64 c) { name<T>(*plan, a, b, c); }
#define BOTH(name) KERNEL(name, 32, float) KERNEL(name, 64, double)
BOTH(load) BOTH(activate) BOTH(gate) BOTH(residual) BOTH(fused) BOTH(judge) BOTH(update) BOTH(tick)
