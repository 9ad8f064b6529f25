#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Installs a build, moves the result, and uses it from there as a program and as a CMake package.
# Usage: test/package/check.sh BUILD_FOLDER
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix="$work/moved prefix"

cmake --install "$1" --prefix "$work/prefix" >/dev/null
mv "$work/prefix" "$prefix"

"$prefix/bin/xflow" devices
# The build folder still exists, and a stale run path would find the library there.
if ldd "$prefix/bin/xflow" | grep libopencv_xflow | grep -vF "$prefix/"; then
    echo "The installed xflow does not load the installed library" >&2
    exit 1
fi

cmake -S "$(dirname "$0")" -B "$work/consumer" -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$prefix"
cmake --build "$work/consumer"
"$work/consumer/consumer"
