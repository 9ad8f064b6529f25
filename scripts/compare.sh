#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds the benchmarks of two commits, runs them in turns, and names each row that is more than 5% slower.
# Usage: scripts/compare.sh OLD NEW [--rows PATTERN] [--turns N]
# The status is 1 if a row is slower, and 2 for any failure. XFLOW_DATA names the data.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"

# The last line replaces this shell, so only a failure gets here.
trap 'exit 2' EXIT

(($# >= 2)) || die "usage: compare.sh OLD NEW [--rows PATTERN] [--turns N]"
commits=()
for name in "$1" "$2"; do
    commit=$(git -C "$root" rev-parse --quiet --verify --end-of-options "$name^{commit}") || die "'$name' is not a commit"
    commits+=("$commit")
done

need python3:python3 >&2
python3 "$root/scripts/lib/compare.py" --check-options "${@:3}" -- "$1" "$2"
use_data_beside_checkout
[[ -n ${XFLOW_DATA:-} ]] || say "XFLOW_DATA names no data, so the frames are synthetic"

programs=()
{
    need_compiler
    need_opencv
    need_opencv_source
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
