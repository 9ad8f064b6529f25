#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Makes the .deb of a build, holds its control file against its content, and computes a flow with it. The
# package is unpacked, not installed, so that the machine stays as it is.
# Usage: test/package/deb.sh BUILD_FOLDER
set -euo pipefail
source "$(dirname "$0")/helpers.bash"
if ! command -v dpkg >/dev/null || [[ -n ${OpenCV_DIR:-} ]]; then
    echo "Skipped: the package needs dpkg and the distribution's OpenCV"
    exit 77
fi
need dpkg-dev:dpkg-shlibdeps file:file

cpack --config "$(realpath "${1:?give the build folder}")/CPackConfig.cmake" -B "$work/package" >/dev/null
deb=$(echo "$work"/package/xflow_*.deb)
dpkg-deb --extract "$deb" "$work/root"
prefix=$work/root/usr
binaries=("$prefix/bin/xflow" "$(find "$prefix" -type f -name 'libopencv_xflow.so.*')")

# The packages that own the libraries which the binaries name.
owners() {
    local soname
    readelf --dynamic "${binaries[@]}" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p' | grep -v libopencv_xflow |
        sort -u | while read -r soname; do
        dpkg-query --search "*/$(gcc -print-multiarch)/$soname" | cut -d : -f 1
    done | sort -u
}
declared() { dpkg-deb --field "$deb" Depends | tr , '\n' | awk '{ print $1 }' | sort -u; }
owners >"$work/needed"
declared | diff "$work/needed" - || die "Depends lacks the packages marked <, or has no use for those marked >"
apt-get install --simulate --no-install-recommends "$deb" >/dev/null

if readelf --dynamic "${binaries[@]}" | grep -E 'R(UN)?PATH' | grep -F -e "$root" -e "$(realpath "$1")"; then
    die "a run path leads back to the build"
fi

use_with_pkg_config "$prefix"
use_program "$prefix"

statement="This package holds SURF"
if ! "$prefix/bin/xflow" match "$XFLOW_SAMPLES"/rubberwhale{1,2}.png -o "$work/matches.csv" 2>"$work/log"; then
    grep -q OPENCV_ENABLE_NONFREE "$work/log" || die "xflow match failed: $(<"$work/log")"
    statement="This package does not hold SURF"
fi
[[ $(dpkg-deb --field "$deb" Description) == *"$statement"* ]] || die "the description should say: $statement"
echo "${deb##*/} works. $statement."
