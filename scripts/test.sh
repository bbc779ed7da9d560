#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/packages.sh

install_missing "${build_packages[@]}" "${test_packages[@]}"
cmake --preset test --log-level=NOTICE "$@"
cmake --build --preset test --parallel "$(nproc)"
if [[ -n ${OOMBENCH_TORCH_PYTHON:-} ]]; then
  ctest --preset test --parallel "$(nproc)"
else
  ctest --preset test --parallel "$(nproc)" --label-exclude pytorch
  echo "The tests against real PyTorch were left out. docs/contributing.md says how to run them."
fi
