#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Cross-compiles the library for 64-bit Arm, and runs the stage tests of its NEON code under qemu-user.
# Usage: scripts/test-aarch64.sh [-DCMAKE_OPTION]... [GTEST_OPTION]...   It needs Debian's apt sources.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/check-build.sh"
source "$root/scripts/lib/opencv-source.sh"

sysroot=$cache/aarch64-sysroot
folder=$build_dir/aarch64

# apt gets a state of its own, so the machine gains no architecture and no package.
make_sysroot() (
    local work package libraries
    say "Unpacking OpenCV for arm64 into $sysroot"
    mkdir -p "$cache"
    work=$(mktemp -d "$sysroot.XXXXXX")
    # shellcheck disable=SC2064 # The local is gone by the time the trap runs.
    trap "rm -rf $(printf %q "$work")" EXIT
    mkdir -p "$work"/{lists,cache/archives}/partial
    touch "$work/status"
    local apt=(-qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Dir::State::status="$work/status"
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache" -o APT::Sandbox::User="$(id -un)")
    apt-get "${apt[@]}" update || true

    # The libraries have their version in their names.
    mapfile -t libraries < <(apt-cache "${apt[@]}" depends libopencv-{imgcodecs,video,features2d}-dev |
        grep -oE 'libopencv-(imgcodecs|video|features2d)[0-9][^ ]*' | sort -u)
    ((${#libraries[@]})) || die "no apt source offers OpenCV for arm64"
    apt-get "${apt[@]}" install -y --download-only --no-install-recommends "${libraries[@]}"
    cd "$work/cache/archives"
    apt-get "${apt[@]}" download libopencv-{core,imgproc,imgcodecs,video,features2d,flann,videoio,highgui}-dev \
        opencl-c-headers
    for package in lib*_arm64.deb zlib*_arm64.deb opencl-c-headers*.deb; do
        dpkg-deb --extract "$package" "$work/tree"
    done
    # Renamed last, so an interrupted run leaves no half-filled tree.
    mv -T "$work/tree" "$sysroot"
)

options=() gtest_options=()
for argument; do
    if [[ $argument == -D* ]]; then options+=("$argument"); else gtest_options+=("$argument"); fi
done

need g++-aarch64-linux-gnu:aarch64-linux-gnu-g++ qemu-user:qemu-aarch64 cmake:cmake ninja-build:ninja libeigen3-dev
need_opencv_source
[[ -d $sysroot ]] || make_sysroot

check_build "$folder" opencv_test_xflow --toolchain "$root/cmake/aarch64/toolchain.cmake" \
    -DOpenCV_DIR="$root/cmake/aarch64" -DXFLOW_SYSROOT="$sysroot" -DXFLOW_OPENCL_INCLUDE_DIR="$sysroot/usr/include" \
    -DXFLOW_OPENCV_SOURCE="$opencv_source" -DXFLOW_TEST_FILES='grey|matcher|.*_stages' -DXFLOW_WITH_HDF5=OFF \
    "${options[@]}"

# Without NEON, OpenCV's intrinsics would quietly be plain loops, and pass too.
for object in "$folder"/CMakeFiles/opencv_xflow.dir/src/*/stages_cpu.cpp.o; do
    aarch64-linux-gnu-objdump -d "$object" | grep -E 'fml[as]\s+v[0-9]+\.4s' >/dev/null || die "$object has no NEON"
done

# Installing would have made links to BLAS and LAPACK.
lib=$sysroot/usr/lib/aarch64-linux-gnu
OPENCV_OPENCL_RUNTIME=disabled qemu-aarch64 -cpu cortex-a72 -L "$sysroot" \
    -E LD_LIBRARY_PATH="$lib:$lib/blas:$lib/lapack:$sysroot/usr/lib" \
    "$folder/bin/opencv_test_xflow" --gtest_filter='-*OpenCL*' "${gtest_options[@]}"
