#!/usr/bin/env bash
# Prints the PTX of the kernels. After changing them, run with nvcc 13.0: gpu/ptx.sh > gpu/kernels/kernels.ptx
#
# It is for compute capability 7.5, and the driver compiles it for the card. The kernels use nothing that is newer
# than PTX 7.8, so it is marked with that version, which the drivers of CUDA 12 accept too.
set -euo pipefail
. "$(dirname "$0")/env.sh"
cd "$gpu/kernels"
"$cuda/bin/nvcc" --ptx -arch=compute_75 --fmad=false -I"$toolkit/include" -o /dev/stdout kernels.cu | sed 's/^\.version .*/.version 7.8/'
