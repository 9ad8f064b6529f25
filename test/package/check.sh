#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Installs a build, moves the result, and computes a flow from there: with the program, and with the library
# as CMake and pkg-config find it.
# Usage: test/package/check.sh BUILD_FOLDER
set -euo pipefail
source "$(dirname "$0")/helpers.bash"

prefix="$work/moved prefix"
cmake --install "${1:?give the build folder}" --prefix "$work/prefix" >/dev/null
mv "$work/prefix" "$prefix"

cmake -S "$project" -B "$work/build" -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix"
cmake --build "$work/build"
loads_from "$prefix" "$work/build/consumer"
run_consumer "$work/build/consumer"

use_with_pkg_config "$prefix"
use_program "$prefix"
