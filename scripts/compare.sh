#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds the benchmarks of two commits, runs them in turns, and names each row that is more than 5% slower.
# Usage: scripts/compare.sh OLD NEW [--rows PATTERN] [--turns N]
# The status is 1 if a row is slower. XFLOW_DATA names the data.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"

(($# >= 2)) || die "usage: compare.sh OLD NEW [--rows PATTERN] [--turns N]"
commits=()
for name in "$1" "$2"; do
    commit=$(git -C "$root" rev-parse --quiet --verify --end-of-options "$name^{commit}") || die "'$name' is not a commit"
    commits+=("$commit")
done

programs=()
{
    need_compiler
    need_opencv
    need_opencv_source
    need python3:python3
    for commit in "${commits[@]}"; do
        folder=$cache/compare/$commit
        programs+=("$folder/build/bin/opencv_perf_xflow")
        [[ ! -x ${programs[-1]} ]] || continue
        say "Building $commit in $folder"
        mkdir -p "$folder"
        git -C "$root" archive "$commit" | tar -x -C "$folder"
        root=$folder configure_standalone "$folder/build" -DXFLOW_OPENCV_SOURCE="$opencv_source"
        root=$folder build_dir=$folder/build build_standalone --target opencv_perf_xflow
    done
} >&2
exec python3 "$root/scripts/lib/compare.py" "${programs[@]}" "${@:3}"
