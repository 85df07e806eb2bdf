#!/usr/bin/env bash
# Builds ersatz with CUDA 12 or 13, into dist/gpu. That folder also gets all that check.sh needs.
set -euo pipefail
. "$(dirname "$0")/env.sh"
cd "$gpu/.."
go build -tags cuda -o dist/gpu/ersatz ./cmd/ersatz
go test -tags cuda -c -o dist/gpu/gpu.test ./gpu
cp gpu/check.sh scripts/bench/{harness,training,trainers}.py dist/gpu/
echo "built dist/gpu/ersatz"
