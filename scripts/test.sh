#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds xflow and runs its tests with CTest.
# Usage: scripts/test.sh [CTEST_OPTION]...   For example -L cpu, or -R DIS.
#        scripts/test.sh --gtest_OPTION...   Runs opencv_test_xflow alone.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"

need_compiler
need_opencv
need_opencl_runtime
need_opencv_source
need_test_tools

say "Building in $build_dir"
configure_standalone "$build_dir" -DXFLOW_OPENCV_SOURCE="$opencv_source"
if [[ ${1:-} == --gtest_* ]]; then
    build_standalone --target opencv_test_xflow
    OPENCV_OPENCL_DEVICE=${OPENCV_OPENCL_DEVICE:-:CPU:} exec "$build_dir/bin/opencv_test_xflow" "$@"
fi
build_standalone --target xflow xflow_samples opencv_test_xflow
run_ctest "$build_dir" "$@"
