#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds a wheel that needs nothing but NumPy, and puts it in build/wheel.
# Usage: scripts/build-wheel.sh [--portable] [--surf] [--test]
# --portable compiles with conda-forge's GCC for an old glibc, not for this system's. It needs micromamba.
# --surf includes SURF, which may be patented. --test tries the wheel in fresh environments.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"
source "$root/scripts/lib/python.sh"

surf=OFF run_tests=false
for argument; do
    case $argument in
    --portable)
        need_conda portable gxx_linux-64=13 sysroot_linux-64=2.28
        export CC=$prefix/bin/x86_64-conda-linux-gnu-gcc CXX=$prefix/bin/x86_64-conda-linux-gnu-g++
        ;;
    --surf) surf=ON ;;
    --test) run_tests=true ;;
    *) die "unknown option '$argument'; usage: build-wheel.sh [--portable] [--surf] [--test]" ;;
    esac
done

need_compiler
choose_python
need_tools wheel auditwheel patchelf
# Unlike a distribution's source, this one has its own libpng and zlib.
[[ -n ${XFLOW_OPENCV_SOURCE:-} ]] || use_newer_opencv_source 4.14
[[ $XFLOW_OPENCV_SOURCE == *://* ]] || XFLOW_OPENCV_SOURCE=$(realpath -m "$XFLOW_OPENCV_SOURCE")

# Every checkout and every Python share one OpenCV for each source tree and compiler.
key=$(cksum <<<"$XFLOW_OPENCV_SOURCE${CXX:-}" | cut -d ' ' -f 1)
opencv=$cache/wheel-opencv-$key
exec 9>"$opencv.lock"
flock 9

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# Debian's pyconfig.h includes another, from a folder of the system's that conda's compiler does not search.
for headers in /usr/include/*-linux-gnu/python3*; do
    [[ -d $headers ]] || continue
    link=$cache/python-headers/${headers#/usr/include/}
    mkdir -p "${link%/*}"
    ln -sfn "$headers" "$link"
done
export CPLUS_INCLUDE_PATH=$cache/python-headers${CPLUS_INCLUDE_PATH:+:$CPLUS_INCLUDE_PATH}
say "Building for $python, with OpenCV in $opencv"
XFLOW_BUNDLE_OPENCV=ON XFLOW_OPENCV_SOURCE=$XFLOW_OPENCV_SOURCE OPENCV_ENABLE_NONFREE=$surf \
    CMAKE_BUILD_PARALLEL_LEVEL=$jobs "$tools/bin/python" -m pip wheel --disable-pip-version-check --no-deps \
    --wheel-dir "$work/plain" --config-settings "build-dir=$build_dir/wheel-$key-{wheel_tag}" \
    --config-settings "cmake.define.XFLOW_OPENCV_BUILD_DIR=$opencv" "$root"
PATH=$tools/bin:$PATH auditwheel repair --wheel-dir "$work/repaired" "$work"/plain/*.whl
mkdir -p "$build_dir/wheel"
wheel=$build_dir/wheel/$(basename "$work"/repaired/*.whl)
mv "$work"/repaired/*.whl "$wheel"
echo "$wheel"

! $run_tests || XFLOW_PYTHON=$python "$root/test/package/wheel.sh" "$wheel" "$surf"
