#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Runs a command with another OpenCL driver as the only one. The driver is fetched into the cache, not installed.
# Usage: scripts/with-driver.sh rusticl|rusticl-gpu|intel COMMAND [ARGUMENT]...
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"

# Installing Mesa's driver would add it to every program's list of devices.
use_rusticl() {
    local folder=$cache/rusticl work
    need libclc-15 libclc-15-dev libllvmspirvlib15 libclang-cpp15 libdrm-amdgpu1 libdrm-nouveau2 libdrm-radeon1 libelf1
    if [[ ! -d $folder ]]; then
        mkdir -p "$cache"
        work=$(mktemp -d "$folder.XXXXXX")
        (cd "$work" && apt-get -qq download mesa-opencl-icd && dpkg-deb --extract ./*.deb . && rm ./*.deb)
        mv -T "$work" "$folder"
    fi
    find "$folder" -name libRusticlOpenCL.so.1 >"$folder/rusticl.icd"
    export OCL_ICD_VENDORS=$folder RUSTICL_ENABLE=llvmpipe
}

need ocl-icd-libopencl1
export OPENCV_OPENCL_DEVICE=:CPU:
case ${1:-} in
rusticl) use_rusticl ;;
rusticl-gpu)
    # This reaches the kernels' branches for GPUs, and the program's --backend auto.
    use_rusticl
    export RUSTICL_DEVICE_TYPE=gpu OPENCV_OPENCL_DEVICE=:GPU:
    ;;
intel)
    need_conda intel-opencl intel-opencl-rt=2024.2.1
    # Its libraries need a newer C++ runtime than a program would load by itself.
    export OCL_ICD_VENDORS=$prefix/etc/OpenCL/vendors LD_PRELOAD=$prefix/lib/libstdc++.so.6
    ;;
*) die "the first argument must be rusticl, rusticl-gpu or intel" ;;
esac
exec "${@:2}"
