# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash disable=SC2154
# Runs test suites and adds up their results. Needs common.sh and pipefail.

passed=0 failed=0 skipped=0
failures=()
suite_log=$(mktemp)
trap 'rm -f "$suite_log"' EXIT

record_failure() {
    failed=$((failed + ${2:-1}))
    failures+=("$1")
}

# run_check NAME COMMAND...  Counts as one test.
run_check() {
    say "$1"
    if "${@:2}"; then
        passed=$((passed + 1))
    else
        record_failure "$1"
    fi
}

# run_suite NAME COMMAND...  The command ends with "N passed, N failed[, N skipped]". If it omits that
# line, or exits with an error that the line does not explain, that is one failure.
run_suite() {
    local status=0 line pattern='^([0-9]+) passed, ([0-9]+) failed(, ([0-9]+) skipped)?$'
    say "$1"
    "${@:2}" 2>&1 | tee "$suite_log" || status=$?
    line=$(grep -aE "$pattern" "$suite_log" | tail -n 1 || true)
    if [[ ! $line =~ $pattern ]]; then
        record_failure "$1 (no totals, exit status $status)"
        return
    fi
    passed=$((passed + BASH_REMATCH[1]))
    skipped=$((skipped + ${BASH_REMATCH[4]:-0}))
    if ((BASH_REMATCH[2] > 0)); then
        record_failure "$1" "${BASH_REMATCH[2]}"
    elif ((status != 0)); then
        record_failure "$1 (exit status $status)"
    fi
}

# run_module_tests PROGRAM [GTEST_OPTION]...  Without options, a run with no OpenCL test fails.
run_module_tests() {
    # OpenCV passes over CPU devices, PoCL's included, unless asked for one.
    export OPENCV_OPENCL_DEVICE=${OPENCV_OPENCL_DEVICE:-:CPU:}
    run_suite "${1##*/}" "$@"
    if (($# == 1)) && ! grep -aqE '^[1-9][0-9]* OpenCL tests ran$' "$suite_log"; then
        record_failure "no OpenCL test ran (OPENCV_OPENCL_DEVICE=$OPENCV_OPENCL_DEVICE)"
    fi
}

# Prints the total line and exits.
finish() {
    local name
    for name in "${failures[@]}"; do
        say "FAILED: $name"
    done
    say "Total"
    echo "$passed passed, $failed failed, $skipped skipped"
    exit $((failed > 0 || passed == 0))
}
