#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Every computing command where OpenCL is missing.
# Usage: cpu_only.sh XFLOW REASON   REASON is part of the message that refuses --backend opencl.

# shellcheck source-path=SCRIPTDIR source=../cli/helpers.bash
source "$(dirname "$0")/../cli/helpers.bash"
# shellcheck source-path=SCRIPTDIR source=algorithms.bash
source "$(dirname "$0")/algorithms.bash"
REASON=${2:?give the reason that xflow should name}

# falls_to_cpu OUTPUT ARGUMENT...
falls_to_cpu() {
    local name=$1
    shift
    refuses 1 "$REASON" "$@" -o "$name" --backend opencl
    succeeds "$@" -o "auto-$name"
    succeeds "$@" -o "cpu-$name" --backend cpu
    diff -r -x '.*' "auto-$name" "cpu-$name" || fail "xflow $* differs from the same with --backend cpu"
}

two_frames() { mkdir frames && cp "$FIRST" "$SECOND" frames; }

test_devices() {
    succeeds devices
    [[ -z $(output) ]] || fail "there are devices: $(output)"
    says "$REASON"
}

test_dis() { falls_to_cpu out.flo flow "$FIRST" "$SECOND"; }
test_tvl1() { falls_to_cpu out.flo flow "$FIRST" "$SECOND" --method tvl1; }
test_horn_schunck() { falls_to_cpu out.flo flow "$FIRST" "$SECOND" --method hs; }
test_scene() { falls_to_cpu out.npy scene "${WALL[@]}"; }
test_match() { falls_to_cpu out.csv match "$FIRST" "$SECOND"; }

test_video() {
    two_frames
    falls_to_cpu out video frames
}

test_denseflow() {
    two_frames
    succeeds denseflow frames -if -s=1 -o=out
    [[ -n $(find out -name 'flow_x*.jpg' -size +0) ]] || fail 'no flow was written'
}

run_tests
