#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Cross-builds OpenCV 4.14 with xflow for Windows, and runs the CPU tests and the program under Wine.
# Usage: scripts/test-windows.sh [CTEST_OPTION]...
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"
source "$root/scripts/lib/in-tree.sh"

need g++-mingw-w64-x86-64-posix wine wine64
use_newer_opencv_source 4.14
lock_tree windows-tree
configure_quick_tree --toolchain "$root/cmake/mingw/toolchain.cmake" -DCMAKE_CROSSCOMPILING_EMULATOR=wine \
    -DBUILD_{ZLIB,PNG,JPEG}=ON -DWITH_{DIRECTX,DIRECTML,OPENCL_D3D11_NV,WIN32UI}=OFF
build_tree xflow opencv_test_xflow

runtime() { dirname "$(x86_64-w64-mingw32-g++-posix -print-file-name="$1")"; }
WINEPATH="$(runtime libstdc++-6.dll);$(runtime libwinpthread-1.dll)"
export WINEPATH WINEPREFIX=$cache/wine WINEDEBUG=-all LC_ALL=C.UTF-8 OPENCV_OPENCL_RUNTIME=disabled
wineboot --init 2>/dev/null
run_ctest "$tree/modules/xflow/tests" --label-regex cpu "$@"
bash "$root/test/platforms/windows_names.sh" "$tree/bin/xflow.exe"
