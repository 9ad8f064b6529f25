#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds xflow as a module in OpenCV's own tree, with only the modules that it and its tests need.
# Usage: scripts/build-in-tree.sh [--quick] [--test] [CMAKE_OPTION]...
# --quick barely optimises OpenCV itself and leaves out the benchmarks' peers.
# XFLOW_SKIP is a regular expression for the tests that --test leaves out.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"
source "$root/scripts/lib/in-tree.sh"

is_quick=false run_tests=false
while [[ ${1:-} == --quick || ${1:-} == --test ]]; do
    if [[ $1 == --quick ]]; then is_quick=true; else run_tests=true; fi
    shift
done
! $run_tests || need_opencl_runtime
need_decoders

if $is_quick; then
    lock_tree quick-tree
    configure_quick_tree "$@"
else
    lock_tree in-tree
    configure_full_tree "$@"
fi
build_tree xflow xflow_samples opencv_test_xflow opencv_perf_xflow
say "Programs are in $tree/bin, libraries in $tree/lib"

! $run_tests || run_ctest "$tree/modules/xflow/tests" --label-regex 'cpu|opencl|no-device' \
    --exclude-regex "${XFLOW_SKIP:-^$}"
