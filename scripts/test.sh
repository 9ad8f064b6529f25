#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds xflow and runs the C++ tests, the command-line tests and the checks of the packages.
# Usage: scripts/test.sh [GTEST_OPTION]...   With options, only the C++ tests run.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"
source "$root/scripts/lib/tally.sh"
shopt -s nullglob

need_compiler
need_opencv
need_opencl_runtime
need_opencv_source
need libhdf5-dev ffmpeg:ffmpeg hdf5-tools:h5dump parallel:parallel pkg-config:pkg-config

say "Building in $build_dir"
configure_standalone "$build_dir" -DXFLOW_OPENCV_SOURCE="$opencv_source"
if (($#)); then
    build_standalone --target opencv_test_xflow
    run_module_tests "$build_dir/bin/opencv_test_xflow" "$@"
    finish
fi

build_standalone
run_module_tests "$build_dir/bin/opencv_test_xflow"
for script in "$root"/test/cli/*.sh; do
    run_suite "test/cli/${script##*/}" bash "$script" "$build_dir/bin/xflow"
done
run_check "install, find_package and pkg-config" "$root/test/package/check.sh" "$build_dir"
run_check "soname and exported symbols" "$root/test/package/exports.sh" "$build_dir/lib/libopencv_xflow.so"
if command -v dpkg >/dev/null && [[ -z ${OpenCV_DIR:-} ]]; then
    run_check "Debian package" "$root/test/package/deb.sh" "$build_dir"
else
    say "Skipping the Debian package, which needs dpkg and the distribution's OpenCV"
    skipped=$((skipped + 1))
fi
run_check "tables and plot" "$root/scripts/tables.sh" --test
finish
