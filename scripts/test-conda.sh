#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds xflow against conda-forge's OpenCV, and holds its accuracy against that of the everyday build.
# Usage: scripts/test-conda.sh [VERSION|PREFIX]... [-DCMAKE_OPTION]...   The default is 4.13 and 5.0.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/check-build.sh"
source "$root/scripts/lib/opencv-source.sh"
shopt -s nullglob

wanted=() options=()
for argument; do
    if [[ $argument == -D* ]]; then
        options+=("$argument")
    elif [[ -d $argument || $argument =~ ^[0-9]+\.[0-9]+$ ]]; then
        wanted+=("$argument")
    else
        die "$argument is neither a folder nor a version such as 4.13"
    fi
done
((${#wanted[@]})) || wanted=(4.13 5.0)

# need_prefix VERSION|PREFIX  Sets prefix.
need_prefix() {
    if [[ -d $1 ]]; then
        prefix=$(realpath "$1")
        return
    fi
    need_conda "opencv-$1" "libopencv=$1"
}

need_compiler
need_opencv_source
need_test_tools

reference=${XFLOW_REFERENCE:-$build_dir/bin/xflow}
if [[ -z ${XFLOW_REFERENCE:-} ]]; then
    need_opencv
    configure_standalone "$build_dir"
    build_standalone --target xflow
fi

for item in "${wanted[@]}"; do
    need_prefix "$item"
    configs=("$prefix"/lib/cmake/opencv[0-9]*)
    ((${#configs[@]} == 1)) || die "$prefix does not hold exactly one OpenCV"
    folder=$build_dir/${prefix##*/}
    # The prefix's libraries need its own C++ runtime, which is newer than the compiler's.
    check_build "$folder" all -DOpenCV_DIR="${configs[0]}" -DCMAKE_PREFIX_PATH="$prefix" \
        -DCMAKE_{EXE,SHARED}_LINKER_FLAGS="-L$prefix/lib -Wl,-rpath,$prefix/lib" "${options[@]}"

    "$folder/bin/xflow" --version
    bash "$root/test/platforms/same_accuracy.sh" "$folder/bin/xflow" "$reference"
    bash "$root/test/platforms/cpu_only.sh" "$folder/bin/xflow" "this OpenCV was built without OpenCL"
    parallel --jobs "$jobs" --tag bash {} "$folder/bin/xflow" ::: "$root"/test/cli/*.sh
done
