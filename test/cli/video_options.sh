#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# What xflow video can choose, and what it can write.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source-path=SCRIPTDIR source=clips.bash
source "$(dirname "$0")/clips.bash"

CPU=(video --backend cpu)

# column NUMBERS FILE: those columns of a stats.csv, a row to a word.
column() { tail -n +2 "$2" | cut -d , -f "$1" | paste -sd ' '; }

# chooses 'FRAME0,FRAME1...' OPTION...
chooses() {
    succeeds "${CPU[@]}" clip.mkv -o out --stats --force "${@:2}"
    [[ $(column 1,2 out/clip/stats.csv) == "$1" ]] || fail "${*:2} chose $(column 1,2 out/clip/stats.csv)"
}

# npy_is TYPE SHAPE BYTES FILE
npy_is() {
    head -c 128 "$4" | grep -qaF "'descr': '$1', 'fortran_order': False, 'shape': ($2)" ||
        fail "$4 starts with $(head -c 128 "$4" | tail -c 118)"
    (($(wc -c <"$4") == 128 + $3)) || fail "$4 has $(wc -c <"$4") bytes"
}

test_choosing_frames() {
    encode -f lavfi -i testsrc2=s=64x48:r=30:d=1 clip.mkv
    chooses '3,4 4,5' --start 3 --end 6
    chooses '10,11 11,12' --start 0.3333s --end 13
    chooses '0,1 1,2' --end 0.1s
    chooses '2,12 12,22' --start 2 --every 10
    chooses '0,20 5,25' --every 5 --gap 4
    chooses '0,3 3,5 5,8 8,10' --fps 12 --end 11
    chooses '0,1 1,2' --fps 100 --end 3
    chooses '0,10 10,20' --fps 3
    [[ $(column 3,4 out/clip/stats.csv) == '0.000000,0.333000 0.333000,0.667000' ]] || fail 'wrong times'
    holds out/clip .xflow-done .xflow-settings stats.csv
    refuses 2 "'fps: 3', not 'fps: 4'" "${CPU[@]}" clip.mkv -o out --stats --fps 4
    exits 1 "${CPU[@]}" clip.mkv -o late --start 2s
    says 'no frames from --start'
}

test_a_variable_rate_is_named_and_timed() {
    sample clip.mp4 -vf 'select=not(between(n\,2\,3))' -fps_mode vfr -frames:v 4
    succeeds "${CPU[@]}" clip.mp4 -o out --stats
    says 'variable frame rate: its frames are 50 to 150 ms apart'
    [[ $(column 4 out/clip/stats.csv) == '0.050000 0.200000 0.250000' ]] || fail "$(<out/clip/stats.csv)"
}

test_products_have_the_bits_of_flow() {
    local backend
    frames in 5
    for backend in $(backends); do
        succeeds video in -o "$backend" --start 1 --gap 2 --backward --occlusions --stats --backend "$backend"
        says "on $backend"
        holds "$backend/in" .xflow-done .xflow-settings {backward,flow}_0000{0,1}.flo occlusions_0000{0,1}.png \
            stats.csv
        succeeds flow in/10.pgm in/12.pgm -o a.flo --backward b.flo --occlusions c.png --backend "$backend"
        same a.flo "$backend/in/flow_00001.flo"
        same b.flo "$backend/in/backward_00001.flo"
        same c.png "$backend/in/occlusions_00001.png"
        [[ $(head -n 1 "$backend/in/stats.csv") == frame0,frame1,time0,time1,motion,motion95,cut,object_motion,inliers,\
h11,h12,h13,h21,h22,h23,h31,h32,h33 ]] || fail 'header'
        od -An -v -j12 -w8 -f a.flo | awk '{ print sqrt($1 ^ 2 + $2 ^ 2) }' | sort -g |
            awk -v row="$(tail -n 1 "$backend/in/stats.csv")" '{ sum += $1 } NR == 1460 { top = $1 } END {
                split(row, cell, ",")
                exit !(row ~ /^2,4,nan,nan,/ && (cell[5] - sum / NR) ^ 2 + (cell[6] - top) ^ 2 < 1e-7) }' ||
            fail "$(<"$backend/in/stats.csv")"
    done
}

test_compact_files() {
    local backend call
    frames in 4
    flo 10 7 1 0 >truth.flo
    for backend in $(backends); do
        call=(video in --half --downscale 5 --preset medium --backend "$backend" --force)
        succeeds "${call[@]}" -o single
        npy_is '<f2' '7, 10, 2' 280 single/in/flow_00002.npy
        epe_below 0.2 single/in/flow_00002.npy truth.flo
        succeeds "${call[@]}" -o stacked --stack --occlusions
        holds stacked/in .xflow-done .xflow-settings flow.npy occlusions.npy
        npy_is '<f2' '3, 7, 10, 2' 840 stacked/in/flow.npy
        npy_is '|u1' '3, 7, 10' 210 stacked/in/occlusions.npy
        same <(tail -c 840 stacked/in/flow.npy) <(tail -qc 280 single/in/*.npy)
    done
    disk_fills_at 20 "${CPU[@]}" in -o full --stack
    holds full/in .xflow-settings
}

test_resizing_gives_vectors_in_the_new_pixels() {
    frames in 3
    succeeds "${CPU[@]}" in -o out --short-side 64 --gap 2 --preset medium
    flo 96 64 4 0 >truth.flo
    epe_below 0.4 out/in/flow_00000.flo truth.flo
    exits 1 "${CPU[@]}" in -o huge --short-side 30000
    says 'the size is 45000x30000, but the limit'
}

test_a_vector_too_long_for_kitti_is_invalid() {
    mkdir in
    encode -i "$FIRST" -vf scale=4600:2300,crop=4000:2300:600:0 -pix_fmt gray in/0.pgm
    encode -i "$FIRST" -vf scale=4600:2300,crop=4000:2300:60:0 -pix_fmt gray in/1.pgm
    succeeds "${CPU[@]}" in -o out --format png --downscale 20
    says "too long for KITTI's PNG"
    holds out/in .xflow-done .xflow-settings flow_00000.png
}

test_a_tree_is_mirrored() {
    mkdir -p data/{run,walk,empty,.hidden}
    sample data/run/x.avi -frames:v 2
    cp data/run/x.avi data/walk/x.avi
    cp data/run/x.avi data/.hidden
    sample data/walk/x.MP4 -frames:v 2
    frames data/run 2
    frames data/deep/er 2
    ln -s .. data/deep/up
    succeeds "${CPU[@]}" data -o data/out --recursive
    [[ $(cd data/out && find . -name '*.flo' -printf '%h\n' | sort | xargs) == \
        './deep/er ./run/x ./walk/x.MP4 ./walk/x.avi' ]] || fail "$(find data/out)"
    succeeds "${CPU[@]}" data -o data/out --recursive --force --color-video --occlusions
    succeeds "${CPU[@]}" data -o data/out --recursive --color-video --occlusions
    says '4 input(s) already done'
    succeeds "${CPU[@]}" data/run data/walk -o two --recursive
    holds two run walk
    refuses 1 'no videos or folders of frames' "${CPU[@]}" data/empty -o out --recursive
}

test_a_terminal_gets_a_bar() {
    script -qec "$(printf '%q ' "$XFLOW" "${CPU[@]}" "$SAMPLES/vtest.avi" -o out --stats --end 200)" log >/dev/null
    grep -qE '\[#* +\] +[0-9]+%, [0-9]+ pairs, [0-9.]+/s, 0:00:[0-9]+ left' log || fail "$(<log)"
}

test_wrong_calls() {
    frames a 2
    refuses 2 '--half needs the format npy, not flo' video a -o out --half --format flo
    refuses 2 '--stack needs the format npy, not png' video a -o out --stack --format png
    refuses 2 '--end must come after --start' video a -o out --start 5 --end 5
    refuses 2 'a time such as 1.5s' video a -o out --start 1.5
    refuses 2 'does not go with --every' video a -o out --fps 5 --every 2
    refuses 2 '--gap is 0' video a -o out --gap 0
    refuses 2 '--downscale is 0' video a -o out --downscale 0
    exits 1 "${CPU[@]}" a -o out --fps 5
    says 'its frames have no times'
}

run_tests
