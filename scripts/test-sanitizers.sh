#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Runs the tests under AddressSanitizer with UBSan, or the threaded ones under ThreadSanitizer.
# Usage: scripts/test-sanitizers.sh address|thread [-DCMAKE_OPTION]... [GTEST_OPTION]...
# With a gtest option, only the C++ tests run. OpenCL is off unless OPENCV_OPENCL_DEVICE is set.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/check-build.sh"
source "$root/scripts/lib/opencv-source.sh"

case ${1:-} in
address)
    sanitize=address,undefined,float-cast-overflow
    canaries=(overrun:heap-buffer-overflow 'overflow:signed integer overflow')
    filter='*' suites=("$root"/test/cli/*.sh)
    ;;
thread)
    sanitize=thread
    canaries=('race:data race')
    # The stage tests run on three threads.
    filter='*Thread*:*SameBits*:*Stages.*:Grey.*' suites=("$root"/test/cli/{video,denseflow,pixels}.sh)
    ;;
*) die "the first argument must be address or thread" ;;
esac
folder=$build_dir/sanitize-$1

options=() gtest_options=()
for argument in "${@:2}"; do
    if [[ $argument == -D* ]]; then options+=("$argument"); else gtest_options+=("$argument"); fi
done
programs='xflow_canary opencv_test_xflow'
if ((${#gtest_options[@]})); then suites=(); else programs+=' xflow'; fi

need_compiler
need_opencv
need_opencv_source
need_test_tools
if [[ -z ${XFLOW_PLAIN_BUILD:-} ]]; then
    configure_standalone "$build_dir" -DXFLOW_OPENCV_SOURCE="$opencv_source"
    build_standalone --target opencv_test_xflow
fi
check_build "$folder" "$programs" -DXFLOW_SANITIZE="$sanitize" -DCMAKE_CXX_FLAGS_RELEASE=-O1 \
    -DXFLOW_PLAIN_BUILD="$(realpath "${XFLOW_PLAIN_BUILD:-$build_dir}")" "${options[@]}"

# The default status is 1, which some command-line tests expect.
stop=halt_on_error=1:exitcode=99
export ASAN_OPTIONS=$stop:allocator_may_return_null=1:detect_stack_use_after_return=1:${ASAN_OPTIONS:-}
export UBSAN_OPTIONS=$stop:print_stacktrace=1:${UBSAN_OPTIONS:-}
export TSAN_OPTIONS="$stop:suppressions='$root/test/platforms/tsan.supp':${TSAN_OPTIONS:-}"
# Otherwise OpenCV pads each image, and a small overrun goes unseen.
export OPENCV_ENABLE_MEMALIGN=1
export OPENCV_OPENCL_DEVICE=${OPENCV_OPENCL_DEVICE:-disabled}
# The program finds devices by itself, so it has to be kept from the drivers.
[[ $OPENCV_OPENCL_DEVICE != disabled ]] || export OPENCV_OPENCL_RUNTIME=disabled

for canary in "${canaries[@]}"; do
    status=0
    report=$("$folder/bin/xflow_canary" "${canary%%:*}" 2>&1) || status=$?
    [[ $status == 99 && $report == *"${canary#*:}"* ]] || die "a deliberate ${canary%%:*} was not reported"
done
"$folder/bin/opencv_test_xflow" --gtest_filter="$filter" "${gtest_options[@]}"
((${#suites[@]} == 0)) || parallel --jobs "$jobs" --tag bash {} "$folder/bin/xflow" ::: "${suites[@]}"
