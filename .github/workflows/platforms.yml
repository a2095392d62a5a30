# What .ci/run cannot reach: desktop Slicer, Windows and macOS.
name: Platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  slicer:
    name: Click-through tests in desktop Slicer
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      SLICER_VERSION: 5.12.3
    steps:
      - uses: actions/checkout@v7
      - name: Install Slicer
        run: |
          sudo apt-get update
          sudo apt-get install -y libgl1-mesa-dri libglu1-mesa libpulse-mainloop-glib0 libnss3 \
            libasound2t64 qt5dxcb-plugin
          mkdir "$RUNNER_TEMP/slicer"
          curl --fail --location --retry 3 --output "$RUNNER_TEMP/slicer.tar.gz" \
            "https://download.slicer.org/download?os=linux&stability=release&version=$SLICER_VERSION"
          tar -xzf "$RUNNER_TEMP/slicer.tar.gz" -C "$RUNNER_TEMP/slicer" --strip-components 1
      - run: Testing/run --slicer "$RUNNER_TEMP/slicer/Slicer"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: screenshots
          path: Testing/output

  library:
    name: Library on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: requirements.lock
      - run: python -m pip install --requirement requirements.lock
      - run: python -m pytest Testing/library --numprocesses 2 --dist loadfile
        env:
          PYTHONPATH: ${{ github.workspace }}/NeuroOncCore  # for the tests that start another Python
