# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash disable=SC2154
# The cached builds of OpenCV with xflow in them. Needs common.sh and opencv-source.sh.

# lock_tree NAME  Sets tree to the build's folder, and holds its lock until the script ends.
lock_tree() {
    need_compiler
    need libpng-dev libjpeg-dev zlib1g-dev
    need_opencv_source

    # OpenCV is slow to build, so all checkouts share one folder for each source tree and compiler.
    tree=$cache/$1
    if [[ $opencv_source != "$(realpath -m "$cache/opencv-source")" || -n ${CXX:-} ]]; then
        tree+=-$(cksum <<<"$opencv_source${CXX:-}" | cut -d ' ' -f 1)
    fi
    mkdir -p "$tree"
    exec 9>"$tree.lock"
    flock -n 9 || { say "Waiting for another build in $tree" && flock 9; }
    say "Building in $tree"
}

# configure_logged SOURCE FOLDER [CMAKE_OPTION]...  Shows CMake's output only if it fails.
configure_logged() {
    mkdir -p "$2"
    if ! cmake -S "$1" -B "$2" -G Ninja "${@:3}" >"$2/configure.log" 2>&1; then
        cat "$2/configure.log" >&2
        die "could not configure $1"
    fi
}

# configure_tree [CMAKE_OPTION]...  What all the trees have in common.
configure_tree() {
    local feature options=(
        -DCMAKE_BUILD_TYPE=Release -DOPENCV_ENABLE_NONFREE=ON
        -DXFLOW_BUILD_SAMPLES=ON -DXFLOW_WERROR="${XFLOW_WERROR:-OFF}"
        -DBUILD_TESTS=ON -DOPENCV_BUILD_TEST_MODULES_LIST=xflow
        -DBUILD_PERF_TESTS=ON -DOPENCV_BUILD_PERF_TEST_MODULES_LIST=xflow
        -DBUILD_opencv_apps=OFF -DBUILD_JAVA=OFF
        # An installed copy has cv2/python-3.N/cv2.so and lib/ side by side, and can be moved.
        -DOPENCV_PYTHON_INSTALL_PATH=. -DOPENCV_LIB_INSTALL_PATH=lib
        -DCMAKE_INSTALL_RPATH="\$ORIGIN;\$ORIGIN/../../lib"
    )
    # Without these the build downloads nothing, and its binaries need only libpng, libjpeg and zlib.
    for feature in 1394 ADE AVIF DSHOW EIGEN FFMPEG GSTREAMER GTK HARFBUZZ IPP ITT JASPER LAPACK MSMF OBSENSOR \
        OPENCLAMDBLAS OPENCLAMDFFT OPENEXR OPENJPEG PROTOBUF QUIRC TIFF UNIFONT V4L VA VA_INTEL VTK WEBP; do
        options+=("-DWITH_$feature=OFF")
    done
    options+=(-DXFLOW_WITH_{HDF5,OPENEXR,ZIP}"=OFF")
    configure_logged "$opencv_source" "$tree" "${options[@]}" "$@"
}

# configure_full_tree [CMAKE_OPTION]...  An optimised OpenCV, with the benchmarks' peers. The C++ and Python
# builds share it. python3 turns itself off where there is no NumPy.
configure_full_tree() {
    local modules=xflow,ts,python3,python_bindings_generator module_paths=$root contrib
    contrib=$(realpath -m "${XFLOW_OPENCV_CONTRIB:-$opencv_source/contrib}")
    if [[ -d $contrib/modules/optflow ]]; then
        modules+=,optflow
        module_paths+=";$contrib/modules/optflow;$contrib/modules/ximgproc"
    fi
    if [[ -d $contrib/modules/xfeatures2d ]]; then
        modules+=,xfeatures2d
        module_paths+=";$contrib/modules/xfeatures2d"
    fi
    configure_tree -DBUILD_LIST="$modules" -DOPENCV_EXTRA_MODULES_PATH="$module_paths" \
        -DOPENCV_SKIP_FEATURES2D_DOWNLOADING=ON "$@"
}

# configure_quick_tree [CMAKE_OPTION]...  The least OpenCV that the tests need, barely optimised.
configure_quick_tree() {
    configure_tree -DBUILD_LIST=xflow,ts -DOPENCV_EXTRA_MODULES_PATH="$root" -DCPU_DISPATCH='AVX2;AVX512_SKX' \
        -DOPENCV_CMAKE_HOOKS_DIR="$root/cmake/quick_tree" "$@"
}

# build_tree TARGET...
build_tree() {
    # Without this setting ccache passes over whatever uses a precompiled header.
    CCACHE_SLOPPINESS=pch_defines,time_macros cmake --build "$tree" --parallel "$jobs" --target "$@"
}
