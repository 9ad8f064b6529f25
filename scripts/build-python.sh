#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds OpenCV's Python module with cv2.xflow in it, and puts it in build/python with all that it loads.
# Usage: scripts/build-python.sh [--test] [CMAKE_OPTION]...
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"
source "$root/scripts/lib/in-tree.sh"
source "$root/scripts/lib/python.sh"

run_tests=false
if [[ ${1:-} == --test ]]; then
    run_tests=true
    shift
fi

choose_python
numpy_headers=$("$python" -c 'import numpy; print(numpy.get_include())') ||
    die "$python has no NumPy; install it there, or name another Python in XFLOW_PYTHON"
python_headers=$("$python" -c 'import sysconfig; print(sysconfig.get_path("include"))')
[[ -f $python_headers/Python.h ]] || die "$python has no Python.h in $python_headers"
need pkg-config:pkg-config libavcodec-dev libavformat-dev libswscale-dev

lock_tree in-tree
# -U forgets the Python of the last run.
configure_full_tree -U 'PYTHON3*' -DPYTHON3_EXECUTABLE="$python" -DPYTHON3_INCLUDE_DIR="$python_headers" \
    -DPYTHON3_NUMPY_INCLUDE_DIRS="$numpy_headers" "$@"
build_tree opencv_python3

out=$build_dir/python
rm -rf "$out"
for component in libs python; do
    cmake --install "$tree" --component "$component" --prefix "$out" >/dev/null
done

# videoio loads a backend that lies beside it, so the C++ programs in the tree do not come to need one.
add_video_backend() {
    local folder=$tree/video-backends/$1
    configure_logged "$opencv_source/modules/videoio/misc/plugin_$1" "$folder" \
        -DOpenCV_DIR="$tree" -DCMAKE_INSTALL_RPATH="\$ORIGIN"
    cmake --build "$folder" --parallel "$jobs"
    cmake --install "$folder" --prefix "$out/lib" >/dev/null
}
if pkg-config --exists libavcodec libavformat libswscale; then
    add_video_backend ffmpeg
else
    say "FFmpeg's headers were not found, so cv2 will not read its formats"
fi
if pkg-config --exists gstreamer-app-1.0; then
    add_video_backend gstreamer
fi

export PYTHONPATH=$out
"$python" -c 'import cv2; cv2.xflow.DISFlow_create()'
say "To import cv2.xflow in $python:"
printf 'export PYTHONPATH=%q\n' "$out"

if $run_tests; then
    need_opencl_runtime
    export OPENCV_OPENCL_DEVICE=${OPENCV_OPENCL_DEVICE:-:CPU:}
    # The tests' base class is in OpenCV's source.
    PYTHONPATH+=:$opencv_source/modules/python/test
    "$python" -B -m unittest discover --verbose --start-directory "$root/misc/python/test"
fi
