#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Computes a flow in a project that pulls this repository's last commit with FetchContent.
# Usage: test/package/fetch_content.sh [CMAKE_OPTION]...
set -euo pipefail
source "$(dirname "$0")/helpers.bash"
need_compiler
need_opencv
need git:git ccache:ccache

# With relative paths, ccache knows the files again in the next run's folder.
export CCACHE_BASEDIR=$work
cmake -S "$project" -B "$work/build" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DXFLOW_URL="file://$root" -DXFLOW_COMMIT="$(git -C "$root" rev-parse HEAD)" "$@"
cmake --build "$work/build" --parallel "$jobs" | tail -n 20
loads_from "$work/build" "$work/build/consumer"
run_consumer "$work/build/consumer"

if grep -E '^(BUILD_SHARED_LIBS|CPACK_)' "$work/build/CMakeCache.txt"; then
    die "xflow changed those settings of the project that pulled it"
fi
