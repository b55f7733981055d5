name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    name: make ${{ matrix.target }}
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        target: [lint, demo test, e2e]
    env:
      # With no choice left to make, a Docker that cannot run kind fails the job.
      FERRO_CLUSTER: tests/kind/cluster
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Make room for the build and four nodes' images
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc
      - name: Install what the tests cannot install without root
        run: |
          sudo apt-get update
          sudo apt-get install -y --no-install-recommends busybox python3-venv
          sudo sysctl fs.inotify.max_user_instances=512 fs.inotify.max_user_watches=524288
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup default "$version"
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ matrix.target }}
          cache-on-failure: true
      - run: make ${{ matrix.target }}
      - name: Show the operator's log
        if: failure() && matrix.target == 'e2e'
        run: |
          eval "$(tests/kind/cluster env)"
          kubectl get nodes,pods --all-namespaces --output wide
          kubectl logs --namespace ferro deployment/ferro-operator --tail 300
