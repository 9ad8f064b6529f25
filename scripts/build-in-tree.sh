#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds xflow as a module in OpenCV's own tree, with only the modules that it and its tests need.
# Usage: scripts/build-in-tree.sh [--test] [CMAKE_OPTION]...
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"
source "$root/scripts/lib/in-tree.sh"
source "$root/scripts/lib/tally.sh"

run_tests=false
if [[ ${1:-} == --test ]]; then
    run_tests=true
    shift
    need_opencl_runtime
fi

lock_tree
configure_tree "$@"
build_tree xflow xflow_samples opencv_test_xflow opencv_perf_xflow
say "Programs are in $tree/bin, libraries in $tree/lib"

if $run_tests; then
    run_module_tests "$tree/bin/opencv_test_xflow"
    finish
fi
