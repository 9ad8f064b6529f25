# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Sourced by each check here. It gives them an empty folder, $work, outside the checkout.
source "$(dirname "${BASH_SOURCE[0]}")/../../scripts/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"

export LC_ALL=C OPENCV_OPENCL_DEVICE=disabled
unset LD_LIBRARY_PATH
work=$(realpath "$(mktemp -d)")
trap 'rm -rf "$work"' EXIT

# The user's project, copied so that it can reach nothing in the checkout.
project=$work/project
mkdir "$project"
cp "$root"/test/package/{CMakeLists.txt,consumer.cpp} "$project"

# run_consumer PROGRAM  It fails unless its flow is good, and leaves that in $work/consumer.flo.
run_consumer() {
    need_opencv_source
    "$1" "$XFLOW_SAMPLES"/rubberwhale{1,2}.png "$work/consumer.flo"
}

# loads_from FOLDER PROGRAM  The build still exists, and a stale run path would find the library there.
loads_from() {
    [[ $(ldd "$2" | grep libopencv_xflow) == *"=> $1/"* ]] || die "$2 does not load the library in $1"
}

# use_with_pkg_config PREFIX
use_with_pkg_config() {
    local flags libdir
    need pkg-config:pkg-config
    PKG_CONFIG_PATH=$(dirname "$(find "$1" -name xflow.pc)")
    export PKG_CONFIG_PATH
    # Without -r, read undoes pkg-config's escaping of spaces.
    # shellcheck disable=SC2162
    read -a flags <<<"$(pkg-config --cflags --libs xflow)"
    "${CXX:-c++}" -std=c++11 "$project/consumer.cpp" "${flags[@]}" -o "$work/by-pkg-config"
    libdir=$(dirname "$PKG_CONFIG_PATH")
    LD_LIBRARY_PATH=$libdir run_consumer "$work/by-pkg-config"
}

# use_program PREFIX  Needs the results of use_with_pkg_config.
use_program() {
    loads_from "$1" "$1/bin/xflow"
    [[ $("$1/bin/xflow" --version) == "xflow $(pkg-config --modversion xflow) "* ]] ||
        die "xflow --version and xflow.pc disagree"
    "$1/bin/xflow" flow "$XFLOW_SAMPLES"/rubberwhale{1,2}.png -o "$work/program.flo"
    cmp "$work/program.flo" "$work/consumer.flo"
}
