#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# From a video's pixels to frames: sizes, formats, depths and colour tags.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source-path=SCRIPTDIR source=clips.bash
source "$(dirname "$0")/clips.bash"

CPU=(video --backend cpu)

# joined FILE PART...: the parts' packets, one after another.
joined() {
    printf 'file %s\n' "${@:2}" >parts
    encode -f concat -i parts -c copy "$1"
}

# has_flow_of VIDEO [OPTION]...: its first flow has the bits of that of the frames which ffmpeg extracts so.
has_flow_of() {
    encode -y -i "$@" -frames:v 2 -start_number 0 %d.png
    succeeds flow 0.png 1.png -o expected.flo --backend cpu
    same expected.flo "out/${1%.*}/flow_00000.flo"
}

test_a_change_of_size_is_an_error_unless_frames_are_resized() {
    sample a.avi -frames:v 3 -c:v mjpeg
    sample b.avi -frames:v 3 -c:v mjpeg -s 320x240
    sample c.avi -frames:v 3 -c:v mjpeg -s 120x160
    joined grows.avi a.avi b.avi
    joined turns.avi a.avi c.avi
    exits 1 "${CPU[@]}" grows.avi -o out
    says 'frame 3 is 320x240, but the first frame is 160x120'
    holds out/grows .xflow-settings flow_0000{0,1}.flo
    exits 1 "${CPU[@]}" grows.avi turns.avi b.avi -o small --short-side 60
    says "'turns.avi' failed: frame 3 is 120x160"
    same small/grows/flow_00004.flo small/b/flow_00001.flo
    exits 1 denseflow grows.avi -s=1 -ns=60 -a=dis --backend=cpu
}

test_the_pixel_format_may_change() {
    sample a.avi -frames:v 3 -c:v mjpeg -pix_fmt yuvj422p
    sample b.avi -frames:v 3 -c:v mjpeg -pix_fmt yuvj420p
    joined both.avi a.avi b.avi
    sample a.h264 -frames:v 3 -pix_fmt yuv420p
    sample deep.h264 -frames:v 3 -pix_fmt yuv444p10le
    cat a.h264 deep.h264 >depths.h264
    succeeds "${CPU[@]}" both.avi b.avi depths.h264 deep.h264 -o out
    same out/both/flow_00004.flo out/b/flow_00001.flo
    same out/depths/flow_00004.flo out/deep/flow_00001.flo

    mkdir mixed
    pgm 48 32 0 >mixed/0.pgm
    pgm 48 32 2 | awk 'NR == 1 { print "P2 48 32 65535" } NR > 1 { print $1 * 257 }' >mixed/1.pgm
    frames plain 3
    rm plain/9.pgm
    # Two pixels are past the bound, so x is white all over.
    succeeds denseflow mixed -s=1 -b=1 -a=farn -o=farn
    succeeds denseflow plain -s=1 -b=1 -a=farn -o=farn
    same farn/{mixed,plain}/flow_x_00000.jpg
}

test_deep_video_keeps_its_depth() {
    local i
    for i in 0 1; do
        # In 8 bits this would be one flat grey.
        pgm 48 32 $((2 * i)) | awk 'NR == 1 { print "P2 48 32 65535" } NR > 1 { print 5150 + int($1 / 4) }' >$i.pgm
    done
    encode -i %d.pgm -c:v ffv1 grey.mkv
    sample colour.mkv -frames:v 2 -c:v ffv1 -pix_fmt gbrp16le
    succeeds "${CPU[@]}" grey.mkv colour.mkv -o out
    flo 48 32 2 0 >truth.flo
    epe_below 0.5 out/grey/flow_00000.flo truth.flo
    has_flow_of grey.mkv -pix_fmt gray16be
    has_flow_of colour.mkv -pix_fmt rgb48be
}

test_video_follows_the_colour_tags_and_denseflow_does_not() {
    local name
    sample plain.mkv -frames:v 2 -c:v ffv1 -pix_fmt yuv420p
    encode -i plain.mkv -c:v ffv1 -vf setparams=colorspace=bt709 -colorspace bt709 matrix.mkv
    encode -i plain.mkv -c:v ffv1 -vf setparams=range=pc -color_range pc range.mkv
    for name in plain matrix range; do
        succeeds "${CPU[@]}" $name.mkv -o out
        has_flow_of $name.mkv -pix_fmt rgb24 -vf format=bgr24
        succeeds denseflow $name.mkv -o=dense -s=1 -a=dis --backend=cpu
        succeeds denseflow $name.mkv -o=dense --backend=cpu
        same_tree dense/$name dense/plain
    done
    differ out/plain/flow_00000.flo out/matrix/flow_00000.flo
    differ out/plain/flow_00000.flo out/range/flow_00000.flo
}

# is_ordered NAME...: frames with these names, each a pixel right of the last, are taken in this order.
is_ordered() {
    local name shift=0
    rm -rf in out
    mkdir in
    for name; do
        pgm 48 32 $((shift++)) >"in/$name.pgm"
    done
    succeeds "${CPU[@]}" in -o out
    diff -r -x '.*' out/in expected/counted || fail "$* are out of order"
}

test_times_and_counters_are_both_put_in_order() {
    frames counted 4
    succeeds "${CPU[@]}" counted -o expected
    is_ordered 1.0 1.05 1.1 1.15
    is_ordered 1 1.05 1.5 2
    is_ordered t0.25 t0.5 t0.75 t1.0
    is_ordered t0.0 t0.25 t0.5 t0.75
    is_ordered cam1.8 cam1.9 cam1.11 cam2.1
    is_ordered 9.95 10.0 10.05 10.50
    is_ordered cam1.8 cam1.9 cam1.10 cam1.11
    is_ordered cam1.3 cam1.6 cam1.9 cam1.12
    is_ordered a.1.08 a.1.09 a.1.99 a.1.100
}

run_tests
