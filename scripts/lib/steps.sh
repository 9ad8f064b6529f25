# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Runs the long steps of .ci/run and .ci/extended. Needs common.sh.

# run_steps NAME...  Calls step_NAME for each, with its dashes as underscores. A failure does not stop the others.
run_steps() {
    local name start status report=() failures=0
    for name; do
        declare -F "step_${name//-/_}" >/dev/null || die "there is no step named '$name'"
    done
    for name; do
        say "Step $name"
        start=$SECONDS status=passed
        # A step inside a condition would ignore set -e, so it runs as a job.
        "step_${name//-/_}" &
        wait $! || status=FAILED failures=$((failures + 1))
        report+=("$name $status in $((SECONDS - start)) s")
    done
    printf '== %s\n' "${report[@]}" >&2
    ((failures == 0))
}
