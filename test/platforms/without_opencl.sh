#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Runs a command as if the machine had no OpenCL driver, or no ICD loader either.
# Usage: without_opencl.sh driver|loader COMMAND...
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# Any device would be taken, if there were one.
unset OPENCV_OPENCL_RUNTIME OCL_ICD_FILENAMES
export OPENCV_OPENCL_DEVICE=:CPU:

if [[ $1 == driver ]]; then
    export OCL_ICD_VENDORS=$work
else
    for argument in "${@:2}"; do
        [[ -f $argument && $(ldd "$argument" 2>&1) == *libOpenCL* ]] || continue
        if [[ $(readelf -d "$argument") != *libOpenCL* ]]; then
            echo "Skipped: this OpenCV's FFmpeg links the loader, so ${argument##*/} cannot start without it"
            exit 77
        fi
    done
    # The dynamic linker gives up at the first file with the right name, so it never gets to the real loader.
    touch "$work"/libOpenCL.so{,.1}
    export LD_LIBRARY_PATH=$work${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
fi
"${@:2}"
