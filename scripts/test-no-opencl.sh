#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Checks that everything runs on the CPU with no OpenCL driver, and with no ICD loader either.
# Usage: scripts/test-no-opencl.sh [FOLDER]   FOLDER holds xflow and opencv_test_xflow; the default is to build them.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"
source "$root/scripts/lib/tally.sh"

need_opencv_source
programs=${1:-$build_dir/bin}
if (($# == 0)); then
    need_compiler
    need_opencv
    configure_standalone "$build_dir" -DXFLOW_OPENCV_SOURCE="$opencv_source"
    build_standalone --target xflow opencv_test_xflow
fi

work=$(mktemp -d)
trap 'rm -rf "$work" "$suite_log"' EXIT
mkdir "$work"/{vendors,libraries}
# The dynamic linker gives up at the first file with the right name, so it never gets to the real loader.
touch "$work"/libraries/libOpenCL.so{,.1}
no_driver=(env -u OCL_ICD_FILENAMES OCL_ICD_VENDORS="$work/vendors")
no_loader=(env LD_LIBRARY_PATH="$work/libraries${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}")

# Any device would be taken, if there were one.
unset OPENCV_OPENCL_RUNTIME
export OPENCV_OPENCL_DEVICE=:CPU:

# check_library NAME ENV_COMMAND...  The tests of the kernels skip, unless hiding OpenCL has failed.
check_library() {
    run_suite "$1: the library" "${@:2}" "$programs/opencv_test_xflow" --gtest_filter='WithoutDevice.*:*OpenCL*'
    run_check "$1: no kernel ran" grep -qx '0 OpenCL tests ran' "$suite_log"
}

check_program() {
    run_suite "$1: the program" "${@:2}" bash "$root/test/platforms/cpu_only.sh" "$programs/xflow" 'no driver'
}

check_library "no driver" "${no_driver[@]}"
check_program "no driver" "${no_driver[@]}"
check_library "no loader" "${no_loader[@]}"

if [[ $(ldd "$programs/xflow") == *libOpenCL* && $(readelf -d "$programs/xflow") != *libOpenCL* ]]; then
    say "no loader: skipping the program, as this OpenCV's FFmpeg links the loader and so cannot lack it"
    skipped=$((skipped + 1))
else
    check_program "no loader" "${no_loader[@]}"
fi
finish
