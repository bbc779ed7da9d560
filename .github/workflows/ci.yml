name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      # The Slurm test makes a network namespace.
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt apparmor=unconfined
    timeout-minutes: 60
    env:
      OOMBENCH_CACHE: /tmp/oombench-ci
    steps:
      - run: apt-get update -qq && apt-get install -y -qq git ca-certificates zstd
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD"
      - uses: actions/cache@v4
        with:
          path: /tmp/oombench-ci
          key: ci-${{ github.sha }}
          restore-keys: ci-
      # It installs the CUDA toolkit, and fails if the worker cannot be built.
      - run: .ci/run

  archive:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/dev/package.sh
        shell: bash -el {0}
      - uses: actions/upload-artifact@v4
        with:
          name: archive
          path: build/package/oombench-*.tar.gz
      # The toolchains and PyTorch do not fit on the runner's disk together.
      - run: rm -rf ~/.cache/oombench-toolchains ~/micromamba/pkgs
      - run: python3 -m venv ~/torch && ~/torch/bin/pip install --no-cache-dir torch==2.11.0 torchvision==0.26.0
      - run: scripts/dev/check-release.sh build/package/oombench-*.tar.gz ~/torch/bin/python

  without-cuda:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: scripts/quickstart.sh
      - run: scripts/test.sh
