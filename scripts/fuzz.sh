#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Fuzzes the flow-file readers side by side, under AddressSanitizer and UBSan.
# Usage: scripts/fuzz.sh [SECONDS [flo|png|pfm|npy|npz|exr]...]   The default is 600 seconds of all of them.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"

seconds=${1:-600}
[[ $seconds =~ ^[1-9][0-9]*$ ]] || die "SECONDS is '$seconds', but must be a positive whole number"
formats=("${@:2}")
((${#formats[@]})) || formats=(flo png pfm npy npz exr)
for format in "${formats[@]}"; do
    [[ $format =~ ^(flo|png|pfm|npy|npz|exr)$ ]] ||
        die "the format is '$format', but must be flo, png, pfm, npy, npz or exr"
done

need clang:clang++ libclang-rt-dev llvm:llvm-symbolizer python3:python3
need_compiler
need_opencv

folder=$build_dir/fuzz
say "Building in $folder"
CMAKE_GENERATOR=Ninja CXX=clang++ cmake -S "$root/test/fuzz" -B "$folder" --log-level=WARNING
cmake --build "$folder" --parallel "$jobs"
python3 "$root/test/fuzz/seeds.py" "$folder/corpus"
cd "$folder"

# Deflate lets a 4 KB file hold 4 MB, and the floats made of that may be twice as large. Nothing may ask for
# more, except OpenEXR, which a crafted header can make allocate 2 GB.
fuzz() {
    local megabytes=16
    [[ $1 != exr ]] || megabytes=2100
    TIMEFORMAT='%0R s, of which %0U + %0S s on a core'
    time "./read.$1" "corpus/$1" -max_total_time="$seconds" -max_len=4096 -malloc_limit_mb=$megabytes \
        -rss_limit_mb=$((2048 + 2 * megabytes)) -timeout=60 \
        -use_value_profile=1 -close_fd_mask=2 -print_final_stats=1 -artifact_prefix="$1-"
}

say "Fuzzing ${formats[*]} for $seconds s"
pids=()
for format in "${formats[@]}"; do
    ln -f read_flow "read.$format"
    fuzz "$format" >"$format.log" 2>&1 &
    pids+=($!)
done

failures=()
for i in "${!formats[@]}"; do
    log=${formats[i]}.log
    if wait "${pids[i]}"; then
        echo "${formats[i]}: clean, $(awk '/number_of_executed_units/ { print $2 }' "$log") runs in $(tail -n 1 "$log")"
    else
        tail -n 60 "$log"
        failures+=("${formats[i]}")
    fi
done
((${#failures[@]} == 0)) || die "failed: ${failures[*]}; the logs and inputs are in $folder"
