#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Runs every kernel in Oclgrind's simulator, which reports data races, bad addresses and misuse of the API.
# Usage: scripts/oclgrind.sh [TEST_PROGRAM]   The default is to build opencv_test_xflow.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"

need oclgrind:oclgrind
program=${1:-$build_dir/bin/opencv_test_xflow}
if (($# == 0)); then
    need_compiler
    need_opencv
    need_opencv_source
    configure_standalone "$build_dir" -DXFLOW_OPENCV_SOURCE="$opencv_source"
    build_standalone --target opencv_test_xflow
fi

# OpenCV opens the library by name, so Oclgrind's preloading alone would not take its place.
runtime=$(oclgrind printenv LD_PRELOAD)
export OPENCV_OPENCL_RUNTIME=${runtime%%:*} OPENCV_OPENCL_DEVICE=Oclgrind:: OPENCV_OPENCL_CACHE_ENABLE=0 XFLOW_WIDE=1
kernel_files=$(find "$root/src/opencl" -name '*.cl' ! -name common.cl | wc -l)
bundled=$(grep -rh 'moreFiles = {"' "$root/src" | grep -o '"[a-z_]*"' | wc -l)
programs=$((kernel_files - bundled))
mkdir -p "$build_dir"

# Oclgrind 21.10 gets min, max and clamp wrong for a vector of integers and a scalar bound, so widen the bounds.
widen='-DWIDEN(x,like)=(__typeof__(like))(x) -Dclamp(a,b,c)=clamp(WIDEN(a,(a)+(b)),WIDEN(b,(a)+(b)),WIDEN(c,(a)+(b)))'
for name in min max; do
    widen+=" -D$name(a,b)=$name(WIDEN(a,(a)+(b)),WIDEN(b,(a)+(b)))"
done

# It also lacks the intrinsic that inlining a function with a restrict pointer leaves behind.
options="$widen -Drestrict="

# Tile sizes follow the device: these are an old GPU and a recent one.
for limits in 256:32768 1024:49152; do
    items=${limits%:*} report=$build_dir/oclgrind-${limits%:*}.log
    rm -f "$report"
    say "$items work-items"
    oclgrind --data-races --check-api --log "$report" --num-threads "$jobs" \
        --max-wgsize "$items" --local-mem-size "${limits#*:}" --build-options "$options" \
        "$program" --gtest_filter=Kernels.OpenCLLaunchesEachOnAwkwardSizes | tee "$report.out"
    grep -qE "^[0-9]+ kernels in $programs programs$" "$report.out" || die "not all $programs programs ran"
    head -n 60 "$report"
    [[ ! -s $report ]] || die "Oclgrind has findings, in $report"
done
