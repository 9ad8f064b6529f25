#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds xflow as a module in OpenCV's own tree, with only the modules that it and its tests need.
# Usage: scripts/build-in-tree.sh [--test] [CMAKE_OPTION]...
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"
source "$root/scripts/lib/tally.sh"

run_tests=false
if [[ ${1:-} == --test ]]; then
    run_tests=true
    shift
    need_opencl_runtime
fi

need_compiler
need libpng-dev libjpeg-dev zlib1g-dev
need_opencv_source

# OpenCV takes a quarter of an hour on two cores, so all checkouts share one folder per source tree.
tree=$cache/in-tree
if [[ $opencv_source != "$(realpath -m "$cache/opencv-source")" ]]; then
    tree+=-$(cksum <<<"$opencv_source" | cut -d ' ' -f 1)
fi
mkdir -p "$tree"
exec 9>"$tree.lock"
flock -n 9 || { say "Waiting for another build in $tree" && flock 9; }

modules=xflow,ts
module_paths=$root
contrib=$(realpath -m "${XFLOW_OPENCV_CONTRIB:-$opencv_source/contrib}")
if [[ -d $contrib/modules/optflow ]]; then
    modules+=,optflow
    module_paths+=";$contrib/modules/optflow;$contrib/modules/ximgproc"
fi

options=(
    -DCMAKE_BUILD_TYPE=Release -DBUILD_LIST="$modules" -DOPENCV_EXTRA_MODULES_PATH="$module_paths"
    -DOPENCV_ENABLE_NONFREE=ON -DXFLOW_BUILD_SAMPLES=ON
    -DBUILD_TESTS=ON -DOPENCV_BUILD_TEST_MODULES_LIST=xflow
    -DBUILD_PERF_TESTS=ON -DOPENCV_BUILD_PERF_TEST_MODULES_LIST=xflow
    -DBUILD_opencv_apps=OFF -DBUILD_JAVA=OFF
)
# Without these the build downloads nothing, and its binaries need only libpng, libjpeg and zlib.
for feature in 1394 ADE EIGEN FFMPEG GSTREAMER GTK IPP ITT JASPER LAPACK OPENCLAMDBLAS OPENCLAMDFFT \
    OPENEXR OPENJPEG PROTOBUF QUIRC TIFF V4L VA VA_INTEL VTK WEBP; do
    options+=("-DWITH_$feature=OFF")
done

say "Building in $tree"
if ! cmake -S "$opencv_source" -B "$tree" -G Ninja "${options[@]}" "$@" >"$tree/configure.log" 2>&1; then
    cat "$tree/configure.log" >&2
    die "could not configure OpenCV"
fi
# Without this setting ccache passes over whatever uses a precompiled header.
CCACHE_SLOPPINESS=pch_defines,time_macros cmake --build "$tree" --parallel "$jobs" \
    --target xflow xflow_samples opencv_test_xflow opencv_perf_xflow
say "Programs are in $tree/bin, libraries in $tree/lib"

if $run_tests; then
    run_module_tests "$tree/bin/opencv_test_xflow"
    finish
fi
