#!/usr/bin/env bash
# Lints the `cuda` feature, and builds and links the engine's tests with it. Needs Linux on x86-64,
# micromamba and g++, but no GPU. The toolkit comes from conda-forge, into target/cuda.
set -euo pipefail
cd "$(dirname "$0")/.."

toolkit=$PWD/target/cuda/toolkit
[[ -x $toolkit/bin/nvcc ]] || micromamba create -y -q -p "$toolkit" -c conda-forge cuda-version=12.9 \
    cuda-nvcc-impl cuda-driver-dev cuda-nvrtc-dev libcublas-dev libcurand-dev

export PATH=$toolkit/bin:$PATH
export CUDA_ROOT=$toolkit/targets/x86_64-linux
# With no GPU to ask, the kernels are built for an A100.
export CUDA_COMPUTE_CAP=${CUDA_COMPUTE_CAP:-80}
# Nothing here is run, so nothing is optimised.
export NVCC_APPEND_FLAGS=--Ofast-compile=max
flags=(--locked --package generica-engine --features cuda --target-dir target/cuda)
for profile in dev 'dev.package."*"' dev.package.generica-engine; do
    flags+=(--config "profile.$profile.opt-level=0")
done

cargo test "${flags[@]}" --lib --no-run
cargo clippy "${flags[@]}" --all-targets -- -D warnings
