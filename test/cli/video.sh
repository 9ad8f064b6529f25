#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# xflow video.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source-path=SCRIPTDIR source=clips.bash
source "$(dirname "$0")/clips.bash"

CPU=(video --backend cpu)

test_pairs_in_natural_order_have_the_bits_of_flow() {
    frames in 4
    touch in/notes.txt in/._9.pgm
    succeeds "${CPU[@]}" in/ -o out --format npy --verbose
    says '3 pairs in'
    says 'compute  busy'
    holds out/in .xflow-done .xflow-settings flow_0000{0,1,2}.npy
    succeeds flow in/9.pgm in/10.pgm -o pair.npy --backend cpu
    same pair.npy out/in/flow_00001.npy
}

test_any_worker_count_gives_the_same_files() {
    local backend
    frames a 8
    frames b 3
    frames c 5
    for backend in $(backends); do
        succeeds video a b c -o "$backend-1" --method hs --backend "$backend" --workers 1
        succeeds video a b c -o "$backend-3" --method hs --backend "$backend" --workers 3
        says "on $backend"
        same_tree "$backend-1" "$backend-3"
    done
}

test_colour_video_plays_and_a_cut_one_is_reported() {
    frames in 9
    succeeds "${CPU[@]}" in -o out --color-video
    holds out/in .xflow-done .xflow-settings flow_color.avi
    succeeds "${CPU[@]}" out/in/flow_color.avi -o again
    says '7 pairs in'
    head -c "$(($(wc -c <out/in/flow_color.avi) / 2))" out/in/flow_color.avi >cut.avi
    exits 1 "${CPU[@]}" cut.avi -o again
    says "'cut.avi' failed: the video ends after"
    says 'of its stated 8 frames'
    absent again/cut/.xflow-done
}

test_foreign_flow_files_are_kept_and_are_not_frames() {
    frames data/c 3
    cp data/c/9.pgm data/c/flow_00077.png
    exits 2 "${CPU[@]}" data/c -o data
    says 'flow_00077.png'
    same data/c/9.pgm data/c/flow_00077.png
    succeeds "${CPU[@]}" data/c -o out
    holds out/c .xflow-done .xflow-settings flow_0000{0,1}.flo
}

test_a_killed_run_resumes() {
    local call=("${CPU[@]}" "$SAMPLES/tree.avi" --preset ultrafast) kept
    succeeds "${call[@]}" -o whole
    killed_at out/tree/flow_00002.flo "${call[@]}" -o out
    no_partial_files out whole
    absent out/tree/.xflow-done
    kept=$(stat -c '%i %y' out/tree/flow_00002.flo)
    succeeds "${call[@]}" -o out
    same_tree out whole
    [[ $(stat -c '%i %y' out/tree/flow_00002.flo) == "$kept" ]] || fail "a finished pair was computed again"
    succeeds "${call[@]}" -o out
    says '1 input(s) already done'
}

test_a_full_disk_leaves_nothing_partial() {
    frames in 6
    disk_fills_at 4 "${CPU[@]}" in -o out
    holds out/in .xflow-settings
    disk_fills_at 2 "${CPU[@]}" in -o colour --color-video
    holds colour/in .xflow-settings
    succeeds "${CPU[@]}" in -o out
    succeeds "${CPU[@]}" in -o whole
    same_tree out whole
}

test_other_settings_need_force() {
    frames in 3
    frames other/in 3
    succeeds "${CPU[@]}" in -o out
    refuses 2 "not 'patchSize: 12'; use --force" "${CPU[@]}" in -o out --set patchSize=12
    refuses 2 "'format: flo'" "${CPU[@]}" in -o out --format pfm
    refuses 2 other/in "${CPU[@]}" other/in -o out
    succeeds "${CPU[@]}" in -o out --format pfm --force
    holds out/in .xflow-done .xflow-settings flow_0000{0,1}.pfm
    rm in/10.pgm
    succeeds "${CPU[@]}" in -o out --format pfm
    holds out/in .xflow-done .xflow-settings flow_00000.pfm
}

test_bad_entries_of_a_windows_list_spare_the_rest() {
    frames 'my clip' 2
    frames last 2
    frames single 1
    frames resized 3
    pgm 40 32 0 >resized/10.pgm
    echo nonsense >bad.mp4
    printf '\xef\xbb\xbfmy clip\r\n\r\nbad.mp4\r\ngone.avi\r\nsingle\r\nresized\r\n  \r\nlast' >list.txt
    exits 1 "${CPU[@]}" list.txt -o out
    says "'bad.mp4' failed: not a video"
    says "'gone.avi' failed: No such file"
    says "'single' failed: it has 1 frame"
    says "'resized/10.pgm' is 40x32, but the first frame is 48x32"
    says '4 of 6 input(s) failed'
    holds 'out/my clip' .xflow-done .xflow-settings flow_00000.flo
    same 'out/my clip/flow_00000.flo' out/last/flow_00000.flo
    absent out/resized/.xflow-done
}

test_shards_under_gnu_parallel() {
    local name
    for name in a b c d; do
        frames "$name" 2
    done
    succeeds "${CPU[@]}" a b c d -o part --shard 0/3
    holds part a d
    parallel --will-cite -q -j 3 "$XFLOW" "${CPU[@]}" a b c d -o out --shard '{}/3' ::: 0 1 2 2>log ||
        fail "$(<log)"
    succeeds "${CPU[@]}" a b c d -o whole
    same_tree out whole
}

test_a_name_of_dots_stays_inside_the_output() {
    cp "$SAMPLES/tree.avi" ...avi
    succeeds "${CPU[@]}" ...avi -o out/in --preset ultrafast --color-video
    holds out in
    holds out/in ...avi
}

test_wrong_calls() {
    frames a 2
    refuses 2 'patchStride is 9' video a -o out --set patchStride=9
    refuses 2 "unknown setting 'useWarmStart'" video a -o out --set useWarmStart=true
    refuses 2 'an input is missing' video -o out
    refuses 2 "'a/x.avi' and 'b/x.mp4' would share" video a/x.avi b/x.mp4 -o out --shard 0/2
    refuses 2 'K in --shard is 2' video a -o out --shard 2/2
    refuses 2 "unknown format 'jpg'" video a -o out --format jpg
    refuses 2 '--workers is 0' "${CPU[@]}" a -o out --workers 0
    refuses 1 "cannot read 'list.txt'" video list.txt -o out
}

run_tests
