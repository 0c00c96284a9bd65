# Builds the binaries and wheels. A tag such as v0.1.0 also drafts a release that holds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2022, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.os }}
    env:
      NAME: generica-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95

      - name: Build the binary, with its completions and man pages
        run: |
          cargo build --release --locked --package generica-cli --features train
          mkdir -p "$NAME/completions" dist
          cp "target/release/generica$([[ $RUNNER_OS != Windows ]] || echo .exe)" "$NAME"
          cp README.md NOTICE LICENSE-APACHE LICENSE-MIT "$NAME"
          "$NAME/generica" man --output "$NAME/man1"
          for shell in bash zsh fish powershell; do
            "$NAME/generica" completions "$shell" > "$NAME/completions/generica.$shell"
          done
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "dist/$NAME.zip" "$NAME"
          else
            tar czf "dist/$NAME.tar.gz" "$NAME"
          fi

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist --target-dir target-wheel
          manylinux: "2_28"
          rust-toolchain: "1.95"

      - name: Try both
        run: |
          "$NAME/generica" explain --small --strict "Birds can fly"
          python -m pip install dist/*.whl
          python -m generica explain --small --strict "Birds can fly"

      - uses: actions/upload-artifact@v5
        with:
          name: ${{ env.NAME }}
          path: dist

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          cd dist
          sha256sum -- * > ../SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes ./* ../SHA256SUMS
