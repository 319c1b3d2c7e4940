#!/usr/bin/env bash
# Installs a build, moves the tree, makes a wheel of it, and installs that for the tests.
#
#   install.sh BUILD_FOLDER PYTHON
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
out=$1/outside
python=$2

rm -rf "$out/tree" "$out/first" "$out/wheel"
cmake --install "$1" --prefix "$out/first" >/dev/null
mv "$out/first" "$out/tree"
"$python" -m pip wheel "$root" --quiet --no-deps --no-build-isolation --wheel-dir "$out/wheel" \
  --config-settings "cmake.define.HEADRACE_PREFIX=$out/tree" \
  --config-settings "build-dir=$out/extension"
"$python" -m pip install --quiet --no-deps --force-reinstall "$out"/wheel/*.whl
