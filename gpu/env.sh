# shellcheck shell=bash
# Sourced by the other scripts here. It finds the CUDA toolkit, and sets cgo's flags for it.
gpu=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cuda=${CUDA_HOME:-/usr/local/cuda}
toolkit=$cuda
[ -d "$cuda/targets/$(uname -m)-linux" ] && toolkit=$cuda/targets/$(uname -m)-linux
if [ ! -f "$toolkit/include/cuda.h" ]; then
	echo "there is no CUDA toolkit in $cuda; set CUDA_HOME (see docs/gpu.md)" >&2
	exit 1
fi
export CGO_ENABLED=1
export CGO_CFLAGS="-O2 -Wno-deprecated-declarations '-I$gpu/include' '-I$toolkit/include'"
export CGO_LDFLAGS="'-L$toolkit/lib/stubs' '-L$toolkit/lib64/stubs' -Wl,-z,lazy"
