#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Installs the pip package in a fresh virtual environment, against the installed OpenCV, and runs its tests.
# Usage: scripts/test-python.sh [PYTEST_OPTION]...
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/python.sh"

need_compiler
need_opencv
need_opencl_runtime
need ffmpeg:ffmpeg
choose_python
# With another Python, the tests of what it lacks skip.
[[ $python != /usr/bin/python3 ]] || need python3-pytest python3-torch python3-distributed python3-opencv

environment=$build_dir/python-test
say "Installing in $environment"
make_environment "$environment" "$python" --system-site-packages
OPENCV_ENABLE_NONFREE=ON CMAKE_BUILD_PARALLEL_LEVEL=$jobs install_in "$environment" \
    --config-settings "build-dir=$build_dir/python-package" "$root" pytest av h5py OpenEXR
XFLOW_EXPECT=opencl,surf run_pytest "$environment" "$@"
