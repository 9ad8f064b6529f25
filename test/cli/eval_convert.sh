#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# xflow eval and xflow convert.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"

test_eval_gives_exact_scores() {
    flo 4 1 3 4 0 0 nan 0 3 4 >estimate.flo
    flo 4 1 0 0 0 0 0 0 nan nan >truth.flo
    succeeds eval estimate.flo truth.flo
    prints 'EPE     2.5000 px'
    prints 'AAE     39.3450 degrees'
    prints 'Fl-all  50.00 %'
    prints 'Valid   2 pixels'
    prints 'Missing 1 pixels'
    succeeds eval estimate.flo truth.flo --json
    prints '{"epe": 2.5, "aae": 39.3450338, "flAll": 0.5, "validPixels": 2, "missingPixels": 1}'
}

test_eval_refuses_bad_input() {
    flo 2 1 0 0 >wide.flo
    flo 1 2 0 0 >tall.flo
    flo 2 1 nan nan >unknown.flo
    head -c 20 wide.flo >cut.flo
    refuses 1 "'wide.flo' is 2x1 and 'tall.flo' is 1x2" eval wide.flo tall.flo
    refuses 1 'nothing to score' eval wide.flo unknown.flo --json
    refuses 1 "'cut.flo': the file is truncated" eval cut.flo wide.flo
    refuses 1 "'none.flo': No such file" eval wide.flo none.flo
    refuses 1 'not KITTI flow' eval wide.flo "$FIRST"
}

test_eval_fails_if_it_cannot_print() {
    flo 1 1 0 0 >a.flo
    ! "$XFLOW" eval a.flo a.flo >&- 2>message || fail 'a lost score counted as success'
    grep -q 'standard output' message || fail "$(<message)"
}

test_convert_through_every_format() {
    flo 5 3 3 4 -2 0 >in.flo
    succeeds convert in.flo a.PNG
    succeeds convert a.PNG b.pfm
    succeeds convert b.pfm c.npy
    succeeds convert c.npy out.flo
    same in.flo out.flo
}

test_convert_paints() {
    flo 3 1 4 0 0 0 nan 0 >in.flo
    succeeds convert in.flo --color auto.ppm
    same <(tail -c 9 auto.ppm) <(printf '\xff\0\0\xff\xff\xff\0\0\0')
    succeeds convert in.flo out.npy --color fixed.ppm --max-length 8
    same <(tail -c 9 fixed.ppm) <(printf '\xff\x7f\x7f\xff\xff\xff\0\0\0')
    epe_below 0.0001 out.npy in.flo
}

test_convert_refuses_bad_calls() {
    flo 1 1 1024 0 >in.flo
    echo old >out.png
    refuses 2 'an output file or --color is missing' convert in.flo
    refuses 2 'also an input' convert in.flo ./in.flo
    refuses 2 'needs --color' convert in.flo out.npy --max-length 3
    refuses 2 'must not be negative' convert in.flo --color out.png --max-length -3
    refuses 1 'at most 512 px' convert in.flo out.png --color picture.png
}

test_png_kind_names_the_encoding() {
    flo 4 3 4 2 >double.flo
    flo 4 3 2 1 >true.flo
    succeeds convert double.flo dsec.png
    succeeds convert dsec.png read.flo --png-kind dsec
    same true.flo read.flo
    succeeds eval true.flo dsec.png --png-kind dsec
    prints 'EPE     0.0000'
    succeeds convert true.flo kitti.png
    succeeds eval kitti.png dsec.png --png-kind kitti,dsec
    prints 'EPE     0.0000'
    never_says warning
    succeeds eval kitti.png dsec.png --png-kind dsec
    says 'both files are read as dsec'
    refuses 1 "cannot be TartanAir's" convert kitti.png out.flo --png-kind tartanair
    refuses 2 'use kitti, tartanair, vkitti or dsec' convert kitti.png out.flo --png-kind sintel
    refuses 2 'writes only the kind kitti' convert true.flo out.png --png-kind dsec
}

test_spring_truth_has_twice_the_sides() {
    flo 4 2 4 2 2 1 >fine.flo
    flo 2 1 2 1 >estimate.flo
    if ! "$XFLOW" convert fine.flo truth.flo5 2>log; then
        grep -q 'built without' log || fail "$(<log)"
        return
    fi
    succeeds eval estimate.flo truth.flo5
    prints 'EPE     0.0000'
    says 'the nearest one is scored'
    refuses 1 'the sizes differ' eval estimate.flo fine.flo
}

run_tests
