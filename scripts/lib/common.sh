# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash disable=SC2034
# Folders, package installation and the standalone build, for the other scripts to source.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/xflow
build_dir=$(realpath -m "${XFLOW_BUILD_DIR:-$root/build}")
jobs=${XFLOW_JOBS:-$(nproc)}

say() { printf '== %s\n' "$*" >&2; }

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        die "there is no sudo here; run this as root, then try again: $*"
    fi
}

# A broken third-party source fails the update but seldom matters; what follows fails if it does.
update_package_lists() { as_root apt-get update -qq || true; }

# need PACKAGE[:COMMAND]...  Installs those that are missing. A COMMAND on the PATH counts as present.
need() {
    local item package missing=()
    for item; do
        package=${item%%:*}
        if [[ $item == *:* ]] && command -v "${item#*:}" >/dev/null; then
            continue
        fi
        if [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    ((${#missing[@]})) || return 0

    if ! command -v apt-get >/dev/null; then
        say "No apt here, so assuming that you have the equivalents of: ${missing[*]}"
        return 0
    fi
    say "Installing ${missing[*]}"
    update_package_lists
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# need_conda NAME PACKAGE...  Sets prefix to a cached conda-forge environment that has them.
need_conda() {
    prefix=$cache/conda/$1
    [[ ! -f $prefix/conda-meta/history ]] || return 0
    command -v micromamba >/dev/null || die "install micromamba, which is needed for ${*:2}"
    say "Installing ${*:2} in $prefix"
    micromamba create -q -y -p "$prefix" --override-channels -c conda-forge "${@:2}"
}

need_compiler() { need g++:g++ cmake:cmake ninja-build:ninja opencl-c-headers; }

need_opencl_runtime() { need ocl-icd-libopencl1 pocl-opencl-icd; }

need_opencv() {
    [[ -n ${OpenCV_DIR:-} ]] || need libopencv-dev libeigen3-dev
    need pkg-config:pkg-config libhdf5-dev libopenexr-dev libzip-dev
}

need_decoders() { need pkg-config:pkg-config libavformat-dev libavcodec-dev libswscale-dev libtiff-dev; }

need_test_tools() {
    need_decoders
    need ffmpeg:ffmpeg hdf5-tools:h5dump parallel:parallel libtiff-tools:tiffcp
}

# The tests on public data sets skip without XFLOW_DATA.
use_data_beside_checkout() {
    [[ -z ${XFLOW_DATA:-} && -d $root/../shared/data ]] || return 0
    XFLOW_DATA=$(realpath "$root/../shared/data")
    export XFLOW_DATA
}

# configure_standalone FOLDER [CMAKE_OPTION]...
configure_standalone() {
    local folder=$1
    shift
    # The default only: a folder that was configured by hand keeps its generator.
    CMAKE_GENERATOR=Ninja cmake -S "$root" --preset default -B "$folder" --log-level=WARNING \
        -DXFLOW_WERROR="${XFLOW_WERROR:-OFF}" "$@"
}

# build_standalone [CMAKE_BUILD_OPTION]...
build_standalone() {
    # Relative paths let ccache share its results between checkouts.
    CCACHE_BASEDIR=$root cmake --build "$build_dir" --parallel "$jobs" "$@"
}

# run_ctest FOLDER [CTEST_OPTION]...
run_ctest() { ctest --test-dir "$1" --parallel "$jobs" --output-on-failure --no-tests=error "${@:2}"; }

# Sets python. Debian's matplotlib is for Debian's Python, which need not be the first on the PATH.
# shellcheck disable=SC2034
need_matplotlib() {
    python=python3
    python3 -c 'import matplotlib' 2>/dev/null && return
    need python3-matplotlib
    python=/usr/bin/python3
}
