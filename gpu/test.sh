#!/usr/bin/env bash
# Tests the GPU code with no GPU: checks the committed PTX, and runs the tests against the stand-in libraries.
set -euo pipefail
. "$(dirname "$0")/env.sh"
cd "$gpu/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

gpu/ptx.sh | cmp - gpu/kernels/kernels.ptx
"$cuda/bin/ptxas" -arch=sm_90 -o "$scratch/kernels.cubin" gpu/kernels/kernels.ptx

# One library has both sets of functions, under the names and symbol versions that the real ones have.
blas=libcublas.so.$(sed -n 's/^#define CUBLAS_VER_MAJOR //p' "$toolkit/include/cublas_api.h")
echo "$blas { global: cublas*; };" >"$scratch/versions"
g++ -std=c++17 -O2 -mfma -ffp-contract=off -Wall -fPIC -shared -I"$toolkit/include" -Wl,--version-script="$scratch/versions" \
	-o "$scratch/$blas" gpu/standin/standin.cpp
ln -s "$blas" "$scratch/libcuda.so.1"

gpu/build.sh
export LD_LIBRARY_PATH=$scratch
dist/gpu/gpu.test "$@"
train='dnn.train(linspace(0, 1, 9), zeros(9), layers=0, width=2, epochs=3, device="%s").device'
[ "$(dist/gpu/ersatz -c "${train/\%s/gpu}")" = '"gpu"' ]
traced='dnn.train([0, 1], [0, 1], activation=lambda x: x * x, device="gpu")'
(dist/gpu/ersatz -c "$traced" 2>&1 && exit 1 || true) | grep 'only on the CPU'
dist/gpu/ersatz devices | grep 'gpu: test stand-in'
export STANDIN_NO_DEVICE=1
[ "$(dist/gpu/ersatz -c "${train/\%s/auto}")" = '"cpu"' ]
(dist/gpu/ersatz -c "${train/\%s/gpu}" 2>&1 && exit 1 || true) | grep 'CUDA finds no GPU'
