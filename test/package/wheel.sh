#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Checks that a wheel is small and self-contained, and runs the Python tests on it with NumPy 1 and 2.
# Usage: test/package/wheel.sh WHEEL [ON|OFF]   The second says whether it must have SURF.
set -euo pipefail
source "$(dirname "$0")/helpers.bash"
source "$root/scripts/lib/python.sh"
wheel=$(realpath "${1:?give the path to the wheel}")
unset OPENCV_OPENCL_DEVICE
export LC_ALL=C.UTF-8
need_opencl_runtime
choose_python

(($(stat -c %s "$wheel") <= 25000000)) || die "it is larger than 25 MB"
make_environment "$work/env" "$python"
install_in "$work/env" "$wheel"
installed=$("$work/env/bin/python" -m pip freeze --disable-pip-version-check | sed 's/[ =].*//' | xargs)
[[ $installed == "numpy opencv-xflow" ]] || die "it needs more than NumPy: $installed"

module=$(echo "$work"/env/lib/python*/site-packages/xflow/_core*.so)
exported=$(nm --dynamic --defined-only --format=just-symbols "$module")
[[ $exported == PyInit__core ]] || die "it exports more than its entry point: $exported"
! ldd "$module" | grep -E 'opencv|OpenCL|cuda|torch|stdc\+\+' || die "it links those libraries"
has_surf=ON
"$work/env/bin/python" -c 'import xflow; xflow.SURF()' 2>/dev/null || has_surf=OFF
[[ $has_surf == "${2:-OFF}" ]] || die "SURF is $has_surf in it"

export XFLOW_EXPECT=opencl
say "NumPy 1, and no cv2"
install_in "$work/env" --only-binary :all: pytest 'numpy<2' || say "There is no NumPy 1 for this Python"
install_in "$work/env" pytest
run_pytest "$work/env"
say "NumPy 2, beside pip's cv2"
install_in "$work/env" 'numpy>=2' opencv-python-headless
run_pytest "$work/env"
