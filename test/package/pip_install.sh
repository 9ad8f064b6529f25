#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Installs the last commit with pip from a git URL: with no OpenCV, with its source, and with the installed one.
set -euo pipefail
source "$(dirname "$0")/helpers.bash"
source "$root/scripts/lib/python.sh"
need_compiler
need_opencv
need_opencv_source
need libpng-dev
choose_python
unset XFLOW_OPENCV_SOURCE
cd "$work"

hidden=(--config-settings cmake.define.CMAKE_DISABLE_FIND_PACKAGE_OpenCV=ON)

# install_and_use [PIP_OPTION]...  Prints the libraries that the module loads.
install_and_use() {
    make_environment env "$python" &&
        install_in env "$@" "git+file://$root" >&2 &&
        env/bin/python -c 'import numpy, xflow
a = numpy.random.default_rng(0).random((40, 40)).repeat(4, 0).repeat(4, 1)
assert abs(numpy.median(xflow.flow(a, numpy.roll(a, 3, 1), device="cpu")[..., 0]) - 3) < 0.2' &&
        ldd env/lib/python*/site-packages/xflow/_core*.so
}

say "With no OpenCV"
! install_and_use "${hidden[@]}" 2>log || die "it was installed without OpenCV"
grep -q XFLOW_OPENCV_SOURCE log || die "the error does not say what to do: $(<log)"

say "With its source"
libraries=$(XFLOW_OPENCV_SOURCE=$opencv_source install_and_use "${hidden[@]}")
[[ $libraries != *libopencv* ]] || die "it loads the OpenCV that was hidden"

say "With the installed OpenCV"
libraries=$(install_and_use)
[[ $libraries == *libopencv_core* ]] || die "it does not load the installed OpenCV"
