#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# xflow flow on bad inputs and outputs. refuses also checks that no file appears or changes.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"

# refuses_image FILE CAUSE
refuses_image() {
    echo old >out.flo
    refuses 1 "'$1': $2" flow "$1" "$SECOND" -o out.flo --color out.png
    refuses 1 "'$1': $2" flow "$FIRST" "$1" -o out.flo
}

test_files_that_are_not_images() {
    : >empty.png
    echo 'Some text.' >text.png
    mkdir folder.png
    refuses_image none.png 'No such file'
    refuses_image empty.png 'the file is empty'
    refuses_image text.png 'not an image'
    refuses_image folder.png 'Is a directory'
}

test_truncated_images() {
    head -c 20000 "$FIRST" >cut.png
    head -c 20000 "$SAMPLES/left01.jpg" >cut.jpg
    printf 'P5\n64 64\n255\nabc' >cut.pgm
    refuses_image cut.png 'the file is truncated'
    refuses_image cut.jpg 'the file is truncated'
    refuses_image cut.pgm 'the image is truncated'
}

test_the_end_of_a_thumbnail_is_not_the_end_of_a_jpeg() {
    { printf '\xff\xd8\xff\xe1\0\x06\xff\xd8\xff\xd9' && head -c 20000 "$SAMPLES/left01.jpg" | tail -c +3; } >cut.jpg
    refuses_image cut.jpg 'the file is truncated'
}

test_sizes_that_differ() {
    flo 2 1 0 0 >truth.flo
    refuses 1 "is 584x388 and '$SAMPLES/left01.jpg' is 640x480" flow "$FIRST" "$SAMPLES/left01.jpg" -o out.flo
    refuses 1 "'truth.flo' is 2x1" flow "$FIRST" "$SECOND" -o out.flo --truth truth.flo
}

# The inputs do not exist, so these also show that outputs are checked first.
test_one_bad_output_of_several() {
    echo old >out.flo
    mkdir folder.flo
    refuses 1 "'no/out.png': No such file" flow a b -o out.flo --color no/out.png
    refuses 1 "'folder.flo': it is a folder" flow a b -o out.flo --backward folder.flo
    refuses 1 "'out.flo/back.flo': Not a directory" flow a b -o out.flo --backward out.flo/back.flo
    refuses 2 "'out.txt': the extension" flow a b -o out.txt
    refuses 2 "'picture': the extension" flow a b -o out.flo --color picture
    refuses 2 'two outputs' flow a b -o out.png --color ./out.png
}

test_an_output_that_is_an_input() {
    cp "$FIRST" a.png
    ln -s a.png link.png
    flo 1 1 0 0 >truth.flo
    refuses 2 "'a.png': it is also an input" flow a.png "$SECOND" -o a.png
    refuses 2 "'link.png': it is also an input" flow "$SECOND" a.png -o out.flo --color link.png
    refuses 2 "'truth.flo': it is also an input" flow a.png "$SECOND" -o truth.flo --truth truth.flo
}

# The KITTI file fits under the limit and the .flo file, written second, does not.
test_running_out_of_space_leaves_every_old_file() {
    echo old | tee out.png >back.flo
    ulimit -f 1500
    refuses 1 "'back.flo': File too large" flow "$FIRST" "$SECOND" -o out.png --backward back.flo
}

run_tests
