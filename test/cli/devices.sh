#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# xflow devices --check.
source "$(dirname "$0")/helpers.bash"

has_device() { [[ -n $("$XFLOW" devices 2>/dev/null) ]]; }

test_report() {
    if ! has_device; then
        refuses 1 'there is no OpenCL device' devices --check
        return
    fi
    succeeds devices --check
    local word
    for word in 'xflow  ' 'device  ' 'driver  ' 'dis best' 'tvl1 denseflow' 'hs classic' scene matcher warpByFlow; do
        prints "$word"
    done
    ! output | grep FAILED || fail "a check failed, but the status was 0"
}

# OpenCV adds these options to every build.
test_kernels_that_do_not_build() {
    has_device || return 0
    export OPENCV_OPENCL_BUILD_EXTRA_OPTIONS='-D __kernel=broken'
    exits 1 devices --check
    prints 'FAILED'
    prints 'could not build'
    says 'the device failed'
}

test_wrong_calls() {
    refuses 2 '--device goes with --check' devices --device 0
    refuses 2 'no OpenCL device 99' devices --check --device 99
}

run_tests
