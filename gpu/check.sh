#!/usr/bin/env bash
# Checks and times a GPU, from the folder that build.sh makes. It needs no Go. The timings need Python with
# PyTorch and JAX for CUDA.
set -euo pipefail
cd "$(dirname "$0")"
./ersatz devices
./gpu.test
if command -v compute-sanitizer >/dev/null; then
	for tool in memcheck racecheck; do
		timeout 40 compute-sanitizer --tool $tool --error-exitcode 1 ./gpu.test -test.run 'TestAFewEpochs'
	done
else
	echo "compute-sanitizer is not on the PATH, so that check is left out"
fi
"${PYTHON:-python3}" training.py --ersatz ./ersatz --device gpu --trials 20 --shapes 2x20,5x50,10x100,20x200
