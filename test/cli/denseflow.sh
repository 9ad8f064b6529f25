#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# xflow denseflow.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source-path=SCRIPTDIR source=clips.bash
source "$(dirname "$0")/clips.bash"

CPU=(denseflow --backend=cpu)

# The values of a .flo file, a vector to a line.
vectors() { od -An -v -j12 -w8 -f "$1"; }

# jpeg_is WIDTHxHEIGHTxCHANNELS FILE
jpeg_is() {
    local found
    found=$(od -An -v -w1 -tu1 "$2" | awk '{ b[NR] = $1 } END {
        for (i = 3; b[i + 1] != 192 && i < NR; i += 2 + 256 * b[i + 2] + b[i + 3]);
        printf "%dx%dx%d", 256 * b[i + 7] + b[i + 8], 256 * b[i + 5] + b[i + 6], b[i + 9] }')
    [[ $found == "$1" ]] || fail "$2 is $found, not $1"
}

test_names_for_each_step() {
    frames in 4
    succeeds "${CPU[@]}" in -if -o=0
    holds 0/in img_0000{0,1,2,3}.jpg
    succeeds "${CPU[@]}" in --if=true -outputDir=1 --s=1 -a=farn
    holds 1 in
    holds 1/in flow_{x,y}_0000{0,1,2}.jpg
    succeeds "${CPU[@]}" in -o=p --step=2 -a=dis
    holds p/in flow_{x,y}_p2_0000{0,1}.jpg
    succeeds "${CPU[@]}" in -o=m -s=-2 -st=png -a=hs
    holds m/in flow_m2_0000{2,3}.png
}

# Step 0 encodes the expected grey levels as step 1 encodes its own, so the files must be equal.
test_jpg_quantisation() {
    local axis
    frames in 3
    succeeds "${CPU[@]}" in -s=-2 -b=2 -o=out
    succeeds flow in/10.pgm in/8.pgm -o pair.flo --method tvl1 --preset denseflow --backend cpu
    mkdir levels
    for axis in 1 2; do
        vectors pair.flo | awk -v axis="$axis" 'BEGIN { print "P2 48 32 255" }
            { v = int(255 * ($axis + 2) / 4 + 0.5); print (v < 0 ? 0 : v > 255 ? 255 : v) }' >"levels/$axis.pgm"
    done
    succeeds "${CPU[@]}" levels -o=out
    same out/levels/img_00000.jpg out/in/flow_x_m2_00002.jpg
    same out/levels/img_00001.jpg out/in/flow_y_m2_00002.jpg
}

# The same through the colour channels of a png, which is decoded and compared as a frame.
test_png_quantisation() {
    mkdir in expected
    pgm 48 32 0 >in/0.pgm
    pgm 48 32 5 >in/1.pgm
    succeeds "${CPU[@]}" in -s=1 -st=png -o=out
    succeeds flow in/0.pgm in/1.pgm -o pair.flo --method tvl1 --preset denseflow --backend cpu
    vectors pair.flo | awk '
        function bound(v, side,    q) {
            q = (v < side ? v : side) * 128 / 127 / 4
            q = 4 * (int(q) + (q > int(q)))
            return q % 8 ? q : q + 4
        }
        function level(v, limit) { v = int(128.5 + 128 * v / limit); return v < 0 ? 0 : v > 255 ? 255 : v }
        { u[NR] = $1; v[NR] = $2; if ($1 ^ 2 > uu) uu = $1 ^ 2; if ($2 ^ 2 > vv) vv = $2 ^ 2 }
        END {
            lx = bound(sqrt(uu), 48); ly = bound(sqrt(vv), 32)
            print "P3 48 32 255"
            for (i = 1; i <= NR; i++) print (i <= 17 * 48 ? lx : ly) / 4, level(v[i], ly), level(u[i], lx)
        }' >expected/0.ppm
    succeeds "${CPU[@]}" expected -o=decoded
    succeeds "${CPU[@]}" out/in -o=decoded
    same decoded/expected/img_00000.jpg decoded/in/img_00000.jpg
}

test_h5_holds_the_floats() {
    frames in 4
    if ! "$XFLOW" "${CPU[@]}" in -s=2 -st=h5 -o=out 2>/dev/null; then
        refuses 2 'this build has no HDF5' "${CPU[@]}" in -s=2 -st=h5 -o=out
        return
    fi
    holds out in_p2.h5
    succeeds flow in/9.pgm in/11.pgm -o pair.flo --method tvl1 --preset denseflow --backend cpu
    h5dump -d /flow_y_p2_00001 -b LE -o y.bin out/in_p2.h5 | grep -qF '( 32, 48 )' || fail "no 32x48 data set"
    same <(od -An -v -w4 -f y.bin | awk '{ print $1 }') <(vectors pair.flo | awk '{ print $2 }')
    disk_fills_at 8 "${CPU[@]}" in -s=2 -st=h5 -o=full
    holds full
    succeeds "${CPU[@]}" in -s=2 -st=h5 -o=full --workers=3
    same_tree full out
}

test_deep_frames_keep_their_contrast() {
    local method
    deep_frames in
    for method in tvl1 farn; do
        succeeds "${CPU[@]}" in -s=1 -b=1 -a="$method" -o="$method"
    done
    # Two pixels are past the bound, so x is white all over.
    mkdir white
    awk 'BEGIN { print "P2 48 32 255"; for (i = 0; i < 48 * 32; i++) print 255 }' >white/0.pgm
    succeeds "${CPU[@]}" white -o=expected
    same expected/white/img_00000.jpg tvl1/in/flow_x_00000.jpg
    same expected/white/img_00000.jpg farn/in/flow_x_00000.jpg
}

test_floats_past_one_need_their_range() {
    local option words
    mkdir in
    printf 'Pf\n1 1\n-1\n%b' "${FLOAT[1024]}" | tee in/0.pfm >in/1.pfm
    for option in -s=1 -s=0; do
        read -ra words <<<"$option"
        exits 1 "${CPU[@]}" in "${words[@]}" -o=out
        says 'must span 0 to 1'
    done
    absent out
    succeeds "${CPU[@]}" in -s=1 -o=out --set=inputWhite=4095
    succeeds "${CPU[@]}" in -s=1 -o=out -a=dis
    succeeds "${CPU[@]}" in -s=1 -o=out -a=farn
}

test_resizing() {
    local case
    frames in 2
    for case in -ns=16:24x16 -ns=64:48x32 -nw=25:25x17 -nh=64:96x64; do
        succeeds "${CPU[@]}" in -s=1 -o=out "${case%:*}"
        jpeg_is "${case#*:}x1" out/in/flow_x_00000.jpg
    done
    succeeds "${CPU[@]}" "$SAMPLES/tree.avi" -nw=20 -nh=30
    jpeg_is 20x30x3 tree/img_00000.jpg
}

test_lists_classes_markers_and_the_link() {
    frames 'run/clip one' 2
    frames 'walk/clip one' 2
    head -c 200000 "$SAMPLES/vtest.avi" >walk/cut.avi
    printf '\xef\xbb\xbfrun/clip one\r\nwalk/cut.avi\r\n\r\nwalk/clip one\r\n' >list.txt
    refuses 2 'would share the output folder' "${CPU[@]}" list.txt -s=1 -o=out
    ln -s "$XFLOW" denseflow
    XFLOW=./denseflow exits 1 list.txt -s=1 -o=out -cf -ns=24 --backend=cpu
    says "'walk/cut.avi' failed: the video ends after"
    holds out/.done/walk 'clip one'
    holds 'out/run/clip one' flow_{x,y}_00000.jpg
    same 'out/.done/run/clip one' /dev/null
    succeeds "${CPU[@]}" list.txt -s=1 -o=out -cf --shard=0/2 -f=false
    says '2 input(s) already done'
    succeeds "${CPU[@]}" list.txt -s=1 -o=out -cf --shard=0/2 -f
    says '2 pairs in'
}

test_force_removes_the_markers_of_inputs_that_fail() {
    frames a 2
    echo a >list.txt
    succeeds denseflow list.txt -s=1 -o=out --backend=cpu
    mv a away
    exits 1 denseflow list.txt -s=1 -b=5 -o=out -f --backend=cpu
    absent out/.done/a
}

test_frames_and_flow_follow_each_other_into_one_folder() {
    frames in 2
    echo in >list.txt
    succeeds "${CPU[@]}" list.txt -o=out
    absent out/.done
    succeeds "${CPU[@]}" list.txt -o=out -s=1
    holds out/in flow_{x,y}_00000.jpg img_0000{0,1}.jpg
    rm out/in/img_*
    succeeds "${CPU[@]}" list.txt -o=out -f
    holds out/in flow_{x,y}_00000.jpg img_0000{0,1}.jpg
    holds out/.done in
}

test_flow_beside_the_frames_is_not_read_as_frames() {
    frames in 2
    succeeds "${CPU[@]}" in -s=1
    succeeds "${CPU[@]}" in -s=1
    holds in 8.pgm 9.pgm flow_{x,y}_00000.jpg
}

test_a_kill_or_a_full_disk_then_a_rerun() {
    local call=("${CPU[@]}" list.txt -s=1 -b=1 -ns=96 -a=dis)
    frames in 2
    printf '%s\n' in "$SAMPLES/tree.avi" >list.txt
    succeeds "${call[@]}" -o=whole
    killed_at out/tree/flow_x_00002.jpg "${call[@]}" -o=out
    no_partial_files out whole
    absent out/.done/tree
    succeeds "${call[@]}" -o=out
    same_tree out whole
    disk_fills_at 1 "${call[@]}" -o=out -f
    no_partial_files out whole
    absent out/.done/tree
    succeeds "${call[@]}" -o=out
    same_tree out whole
}

test_shards_under_gnu_parallel() {
    local name
    for name in a b c d; do
        frames "$name" 2
        echo "$name" >>list.txt
    done
    parallel --will-cite -q -j 3 "$XFLOW" "${CPU[@]}" list.txt -s=1 -o=out '--shard={}/3' ::: 0 1 2 2>log ||
        fail "$(<log)"
    succeeds "${CPU[@]}" list.txt -s=1 -o=whole
    holds whole/.done a b c d
    same_tree out whole
}

test_wrong_calls() {
    refuses 2 'the nearest choice is -a=dis' denseflow a.avi -a=nv
    refuses 2 'the nearest choice is -a=tvl1' denseflow a.avi -a=brox
    refuses 2 '-ns does not go with' denseflow a.avi -ns=256 -nw=340
    refuses 2 '-b is 0' denseflow a.avi -b=0
    refuses 2 "unknown save type 'gif'" denseflow a.avi -st=gif
    refuses 2 "unknown option '-q=1'" denseflow a.avi -q=1
}

run_tests
