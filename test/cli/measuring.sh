#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Masks, TIFF stacks, a reference frame, and the views of a flow.
source "$(dirname "$0")/helpers.bash"
source "$(dirname "$0")/clips.bash"

# drift FOLDER COUNT PIXEL_FORMAT: TIFF frames whose content moves 4 pixels to the left in each.
drift() {
    mkdir "$1"
    encode -loop 1 -i "$FIRST" -vf 'format=rgb24,crop=160:96:60+4*n:100' -frames:v "$2" -pix_fmt "$3" \
        -compression_algo raw -start_number 0 "$1/%02d.tif"
}

# box FILE SIZE: white, with a black box.
box() { encode -f lavfi -i "color=white:s=$2" -vf "format=gray,geq='255*not(between(X,50,79)*between(Y,30,59))'" -frames:v 1 "$1"; }

# painted IN OUT VALUE: grey, with that box in this value.
painted() { encode -i "$1" -vf "format=gray,geq='if(between(X,50,79)*between(Y,30,59),$3,max(p(X,Y),1))':i=nearest" "$2"; }

# page STACK NUMBER OUT
page() { tiffcp "$1,$2" "$3" 2>/dev/null || fail "$1 has no page $2"; }

# look_alike A B: their middles have a PSNR of 40 dB or more.
look_alike() {
    ffmpeg -nostdin -i "$1" -i "$2" -lavfi '[0]crop=60:60[a];[1]crop=60:60[b];[a][b]psnr' -f null - 2>&1 |
        grep -qE 'average:(inf|[4-9][0-9]|1[0-9][0-9])' || fail "$1 does not look like $2"
}

test_masks_hide_what_is_under_them() {
    local backend value
    drift frames 2 gray
    box mask.png 160x96
    for value in 0 200; do
        mkdir "$value"
        painted frames/00.tif "$value/0.png" "$value"
        painted frames/01.tif "$value/1.png" "$value"
    done
    for backend in $(backends); do
        succeeds flow 0/0.png 0/1.png -o a.flo --mask mask.png --backward b.flo --error a.npy --backend "$backend"
        succeeds flow 200/0.png 200/1.png -o c.flo --mask0 mask.png --mask1 mask.png --error c.npy --backend "$backend"
        succeeds flow 0/1.png 0/0.png -o d.flo --no-data 0 --backend "$backend"
        same a.flo c.flo
        same a.npy c.npy
        same b.flo d.flo
        succeeds video 200 -o out --mask mask.png --backend "$backend" --force
        succeeds video 0 -o out --no-data 0 --backend "$backend" --force
        same a.flo out/200/flow_00000.flo
        same a.flo out/0/flow_00000.flo
    done
    succeeds video 0 200 -o small --mask mask.png --short-side 40 --stats --format flo
    same small/0/flow_00000.flo small/200/flow_00000.flo
    same small/0/stats.csv small/200/stats.csv
    refuses 2 "'mask: " video 200 -o out
    refuses 2 'also an input' flow 0/0.png 0/1.png -o a.flo --mask mask.png --color mask.png
}

test_bad_masks() {
    frames frames 2
    box mask.png 160x96
    encode -f lavfi -i color=black:s=48x32 -frames:v 1 black.png
    refuses 1 "'mask.png' is 160x96, but 'frames/9.pgm' is 48x32" flow frames/{8,9}.pgm -o a.flo --mask1 mask.png
    refuses 1 'cannot hold' flow frames/{8,9}.pgm -o a.flo --no-data -9999
    refuses 2 'reproduces denseflow' flow frames/{8,9}.pgm -o a.flo --no-data 0 --method tvl1 --preset denseflow
    refuses 2 'need --reference' video frames -o out --mask0 black.png
    encode -f lavfi -i color=white:s=48x32 -frames:v 1 white.png
    succeeds flow frames/{8,9}.pgm -o a.flo --mask white.png
    says 'leaves out nothing'
    encode -i mask.png -vf crop=48:32:40:20 -pix_fmt monow inverse.tif
    succeeds flow frames/{8,9}.pgm -o a.flo --mask inverse.tif
    says 'stores white as 0'
    succeeds flow frames/{8,9}.pgm -o a.flo --mask0 black.png
    says "warning: 'frames/8.pgm' has no valid pixel"
    succeeds video frames -o out --mask black.png
    says '2 frame(s) with no valid pixel'
}

test_a_stack_is_a_sequence_however_it_was_saved() {
    local format options
    for format in gray gray16le rgb24 rgb48le pal8; do
        rm -rf frames out
        drift frames 3 "$format"
        succeeds video frames -o out --backend cpu
        for options in '' '-B -c lzw' '-8 -t -w 48 -l 32 -c zip' '-r 7 -c packbits'; do
            # shellcheck disable=SC2086
            tiffcp $options frames/*.tif stack.TIF 2>/dev/null || fail "tiffcp $options"
            succeeds video stack.TIF -o out --backend cpu --force
            holds out/stack .xflow-done .xflow-settings flow_00000.flo flow_00001.flo
            same out/{frames,stack}/flow_00001.flo
        done
    done
    succeeds flow stack.TIF frames/01.tif -o a.flo
    says "'stack.TIF' has several pages"
    says 'xflow video'
    succeeds flow frames/0[01].tif -o a.flo
    never_says pages

    mkdir tree
    cp stack.TIF tree/a.tif
    cp stack.TIF tree/b.tif
    succeeds video tree -o mirror --recursive
    holds mirror a b
    head -c "$(($(wc -c <stack.TIF) * 3 / 4))" stack.TIF >cut.tif
    exits 1 video cut.tif -o out
    says truncated
}

test_frames_are_registered_to_a_reference() {
    local backend number
    drift frames 12 gray16le
    tiffcp frames/*.tif stack.tif 2>/dev/null
    for backend in $(backends); do
        # Four levels alone do not reach across the 36 pixels to the first frame.
        succeeds video stack.tif -o out --reference 9 --registered --stats --format flo --method tvl1 \
            --set scalesNumber=4 --backend "$backend" --force
        [[ $(cut -d , -f 1,2 out/stack/stats.csv | sed -n '2p;$p' | xargs) == '9,0 9,11' ]] || fail "$(<out/stack/stats.csv)"
        [[ $(tiffinfo out/stack/registered.tif | grep -c 'Bits/Sample: 16') == 12 ]] || fail 'the pages are wrong'
        for number in 0 9 11; do
            page out/stack/registered.tif "$number" page.tif
            look_alike page.tif frames/09.tif
        done
    done

    drift colour 6 rgb24
    succeeds video colour -o out --reference 0 --start 4 --registered --preset precise
    holds out/colour .xflow-done .xflow-settings flow_00000.flo flow_00001.flo registered.tif
    page out/colour/registered.tif 1 page.tif
    look_alike page.tif colour/00.tif

    succeeds video frames/00.tif -o single --reference 0
    says 'only one frame'
    exits 1 video stack.tif -o other --reference 12
    says 'its last frame is 11'
    refuses 2 'needs --reference' video stack.tif -o other --registered
    refuses 2 'does not go with --gap' video stack.tif -o other --reference 0 --gap 2
}

test_views_of_a_flow() {
    # Each row is (0, 0) and (1, 2), so du/dx is 1 and dv/dx is 2.
    flo 2 2 0 0 1 2 >a.flo
    succeeds convert a.flo --divergence d.npy --curl c.npy --strain s.npy --radius 2
    [[ $(tail -qc 4 d.npy c.npy | od -An -f | xargs) == '1 2' ]] || fail 'divergence or curl'
    [[ $(tail -c 12 s.npy | od -An -f | xargs) == '1 0 1' ]] || fail 'strain'

    succeeds flow "$FIRST" "$SECOND" -o b.flo --color keyed.png --key --arrows over.png --arrow-spacing 20
    succeeds convert b.flo --color plain.png --arrows alone.png --arrow-spacing 20
    differ keyed.png plain.png
    differ over.png alone.png
    refuses 2 '--key needs --color' convert b.flo c.flo --key
    refuses 2 '--radius needs' convert b.flo c.flo --radius 3
}

run_tests
