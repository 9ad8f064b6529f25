#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Help, the version and wrong calls.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"

test_help_everywhere() {
    local command
    for command in flow video denseflow scene match eval convert devices; do
        succeeds --help
        prints "  $command "
        succeeds "$command" --help
        prints "Usage: xflow $command"
    done
    succeeds flow --unknown -h
    prints 'ultrafast, fast'
}

test_version() {
    succeeds --version
    [[ $(output) =~ ^xflow\ [0-9]+\.[0-9]+\.[0-9]+\  ]] || fail "no version in: $(output)"
}

test_wrong_commands() {
    refuses 2 'a command is missing'
    refuses 2 "unknown command 'flwo'" flwo
    refuses 2 "unexpected argument 'all'" devices all
}

test_wrong_options() {
    refuses 2 'the second image is missing' flow a -o out.flo
    refuses 2 "unexpected argument 'c'" flow a b c -o out.flo
    refuses 2 '-o is required' flow a b
    refuses 2 '-o needs a value' flow a b -o
    refuses 2 '-o needs a value' flow a b -o --color out.png
    refuses 2 '-o is given twice' flow a b -o out.flo --output other.flo
    refuses 2 "unknown option '--fast'" flow a b -o out.flo --fast
    refuses 2 '--json takes no value' eval a b --json=no
}

test_wrong_choices() {
    refuses 2 "unknown method 'raft'; use dis" flow a b -o out.flo --method raft
    refuses 2 "unknown preset 'slow'; use ultrafast, fast" flow a b -o out.flo --preset slow
    refuses 2 "unknown backend 'cuda'; use auto, cpu or opencl" flow a b -o out.flo --backend cuda
    refuses 2 '--threads is -1' flow a b -o out.flo --threads -1
    refuses 2 "--threads is '2x'" flow a b -o out.flo --threads 2x
    refuses 2 'no OpenCL device 99' flow a b -o out.flo --device 99
    refuses 2 'does not go with --backend cpu' flow a b -o out.flo --device 0 --backend cpu
}

test_wrong_settings() {
    local call=(flow "$FIRST" "$SECOND" -o out.flo)
    refuses 2 "unknown setting 'size'" "${call[@]}" --set size=8
    says patchSize
    refuses 2 "unknown setting 'name'" "${call[@]}" --set name=other
    refuses 2 'must be NAME=VALUE' "${call[@]}" --set patchSize
    refuses 2 'whole number' "${call[@]}" --set patchSize=8.5
    refuses 2 'whole number' "${call[@]}" --set $'patchSize=8\npatchStride: 2'
    refuses 2 'out of range' "${call[@]}" --set patchSize=4294967304
    refuses 2 'finite number' "${call[@]}" --set variationalRefinementAlpha=nan
    refuses 2 'finite number' "${call[@]}" --set variationalRefinementAlpha=2,5
    refuses 2 'patchStride is 0' "${call[@]}" --set patchStride=0
    refuses 2 patchStride "${call[@]}" --set patchSize=4 --set patchStride=6
}

test_operands_after_two_dashes() {
    flo 1 1 3 4 >./-h.flo
    succeeds eval -- -h.flo -h.flo
    prints 'EPE     0.0000 px'
}

run_tests
