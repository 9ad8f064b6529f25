# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash disable=SC2154
# The throwaway builds of doc/platforms.md. Needs common.sh.

# check_build FOLDER 'TARGET...' [CMAKE_OPTION]...  Goes on after an error, so that one pass shows them all.
check_build() {
    local folder=$1 targets
    read -ra targets <<<"$2"
    say "Building in $folder"
    configure_standalone "$folder" -DCMAKE_PROJECT_INCLUDE="$root/cmake/check_build.cmake" \
        -DXFLOW_CCACHE=OFF "${@:3}"
    cmake --build "$folder" --parallel "$jobs" --target "${targets[@]}" -- -k0
}
