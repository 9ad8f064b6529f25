# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash disable=SC2154
# OpenCV's source, for the ts framework, the sample images and the in-tree build. Needs common.sh.

# Prints the machine's apt source files that offer OpenCV.
source_files_with_opencv() {
    local uri
    apt-cache madison libopencv-dev | awk '$NF == "Packages" { print $5 }' | sort -u | while read -r uri; do
        # shellcheck disable=SC2016 # apt expands these.
        apt-get indextargets --format '$(REPO_URI) $(SOURCESENTRY)' |
            awk -v uri="${uri%/}/" '$1 == uri { sub(/:[0-9]+$/, "", $2); print $2 }'
    done | sort -u
}

# Fetches through a private deb-src copy of those files, so the system's apt settings stay as they are.
download_opencv_source() (
    local target=$1 work file files version
    command -v apt-get >/dev/null || die "set XFLOW_OPENCV_SOURCE to the source tree of your OpenCV"
    need dpkg-dev:dpkg-source xz-utils:xz
    [[ -n $(source_files_with_opencv) ]] || update_package_lists
    mapfile -t files < <(source_files_with_opencv)
    ((${#files[@]})) || die "no apt source offers OpenCV; set XFLOW_OPENCV_SOURCE to its source tree"

    say "Fetching OpenCV's source into $target"
    work=$(mktemp -d "$target.XXXXXX")
    # shellcheck disable=SC2064 # The local is gone by the time the trap runs.
    trap "rm -rf $(printf %q "$work")" EXIT
    mkdir -p "$work"/{parts,lists/partial,cache,download}
    for file in "${files[@]}"; do
        sed -E '/^\s*deb-src\s/d; s/^\s*deb\s/deb-src /; s/^Types:.*/Types: deb-src/' "$file" \
            >"$work/parts/${file##*/}"
    done
    local apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o Dir::Etc::SourceParts="$work/parts"
        -o Dir::State::Lists="$work/lists" -o Dir::Cache="$work/cache")
    "${apt[@]}" update || true

    # ts must match the installed library. An archive drops old revisions, and then its current one does.
    version=$(dpkg-query -W -f '${source:Version}' libopencv-dev 2>/dev/null || true)
    cd "$work/download" || exit
    "${apt[@]}" source --download-only "opencv${version:+=$version}" ||
        "${apt[@]}" source --download-only opencv ||
        die "could not fetch OpenCV's source; set XFLOW_OPENCV_SOURCE to a copy of it"
    dpkg-source --no-copy -x ./*.dsc "$work/tree" >"$work/log" 2>&1 || die "$(cat "$work/log")"
    # Renamed last, so an interrupted run leaves no half-filled tree.
    mv -T "$work/tree" "$target"
)

# fetch_from_wheel_source PACKAGE 4.14|5.1 FOLDER TARGET  The source packages of OpenCV's Python wheels have whole trees.
fetch_from_wheel_source() {
    local -A releases=([4.14]=4.14.0.94 [5.1]=5.1.0.95)
    [[ ! -d $4 ]] || return 0
    need python3-pip:pip
    say "Fetching $3 $2 into $4"
    mkdir -p "$cache"
    local work
    work=$(mktemp -d "$4.XXXXXX")
    # pip unpacks it, then fails to build it.
    TMPDIR=$work pip download --quiet --dest "$work/download" --no-deps --no-clean --no-build-isolation \
        --no-binary "$1" "$1==${releases[$2]}" >"$work/log" 2>&1 || true
    mv -T "$work"/*/*/"$3" "$4" || die "$(cat "$work/log")"
    rm -rf "$work"
}

# use_newer_opencv_source 4.14|5.1  Names that version's source in XFLOW_OPENCV_SOURCE.
use_newer_opencv_source() {
    export XFLOW_OPENCV_SOURCE=$cache/opencv-source-$1
    fetch_from_wheel_source opencv-python-headless "$1" opencv "$XFLOW_OPENCV_SOURCE"
}

# The newest OpenCV 4 with its contrib modules, for the benchmarks' peers.
use_newest_peers() {
    use_newer_opencv_source 4.14
    export XFLOW_OPENCV_CONTRIB=$cache/opencv-contrib-4.14
    fetch_from_wheel_source opencv-contrib-python-headless 4.14 opencv_contrib "$XFLOW_OPENCV_CONTRIB"
}

# Sets opencv_source and exports XFLOW_SAMPLES.
need_opencv_source() {
    opencv_source=$(realpath -m "${XFLOW_OPENCV_SOURCE:-$cache/opencv-source}")
    if [[ -z ${XFLOW_OPENCV_SOURCE:-} && ! -d $opencv_source ]]; then
        mkdir -p "$cache"
        download_opencv_source "$opencv_source"
    fi
    [[ -d $opencv_source/modules/ts ]] || die "$opencv_source is not an OpenCV source tree: it has no modules/ts"
    export XFLOW_SAMPLES=${XFLOW_SAMPLES:-$opencv_source/samples/data}
}
