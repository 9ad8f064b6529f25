#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds the benchmarks in the tree of OpenCV 4.14, with every peer, and runs them.
# Usage: scripts/benchmark.sh [GTEST_OPTION]...
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"
source "$root/scripts/lib/in-tree.sh"

use_data_beside_checkout
[[ -n ${XFLOW_OPENCV_SOURCE:-} ]] || use_newest_peers
{
    lock_tree benchmark-tree
    configure_full_tree -DBUILD_TESTS=OFF -DBUILD_opencv_python3=OFF
    build_tree opencv_perf_xflow
} >&2
"$tree/bin/opencv_perf_xflow" "$@"
