#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# xflow scene and xflow eval --scene.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"

WIDTH=64 HEIGHT=48
FLOAT+=([2.03125]='\0\0\x02\x40')
CAMERA=(--intrinsics '64,32,32,16')

# repeat COUNT ESCAPES
repeat() {
    local i
    for ((i = 0; i < $1; i++)); do printf '%b' "$2"; done
}

# pgm MAXIMUM ESCAPES [WIDTH]: one value everywhere.
pgm() {
    printf 'P5\n%d %d\n%d\n' "${3:-$WIDTH}" $HEIGHT "$1"
    repeat $((${3:-$WIDTH} * HEIGHT)) "$2"
}

# pfm WIDTH HEIGHT CHANNELS VALUE...: repeats these keys of FLOAT.
pfm() {
    local signature=PF escapes='' value
    (($3 == 3)) || signature=Pf
    printf '%s\n%d %d\n-1.0\n' $signature "$1" "$2"
    for value in "${@:4}"; do escapes+=${FLOAT[$value]}; done
    repeat $(($1 * $2 * $3 / ($# - 3))) "$escapes"
}

# picture OFFSET: noise, from the compressed bytes of a sample.
picture() {
    printf 'P5\n%d %d\n255\n' $WIDTH $HEIGHT
    tail -c "+$1" "$FIRST" | head -c $((WIDTH * HEIGHT))
}

# A textured wall that keeps its picture as it goes from 2 m to 2.03125 m, as 16-bit depth at 1024 per metre.
make_wall() {
    picture 5000 >wall.pgm
    pgm 65535 '\x08\0' >near.pgm
    pgm 65535 '\x08\x20' >far.pgm
    WALL=(scene wall.pgm near.pgm wall.pgm far.pgm "${CAMERA[@]}" --depth-scale 1024)
}

# mm_below LIMIT: the score that was just printed.
mm_below() {
    output | awk -v limit="$1" '$1 == "EPE" && $3 == "mm" { ok = $2 < limit } END { exit !ok }' ||
        fail "not within $1 mm: $(output)"
}

has_no_warning() { ! grep -q warning "$WORK/stderr" || fail "$(<"$WORK/stderr")"; }

test_writes_every_output() {
    make_wall
    succeeds "${WALL[@]}" -o motion.npy --flow flow.flo --color motion.ppm
    says "wrote 'motion.npy', 64x48"
    has_no_warning
    flo $WIDTH $HEIGHT 0 0 >still.flo
    epe_below 0.1 flow.flo still.flo
    [[ $(head -c 2 motion.ppm) == P6 ]] || fail 'no picture'
    succeeds "${WALL[@]}" -o motion.pfm --truth motion.npy --color fixed.ppm --max-length 1
    mm_below 0.001
    prints 'Valid   3072 pixels'
    differ motion.ppm fixed.ppm
    succeeds eval --scene motion.pfm motion.npy
    mm_below 0.001
}

test_point_cloud_has_points_colours_and_motion() {
    make_wall
    succeeds "${WALL[@]}" -o cloud.ply
    grep -aqx 'element vertex 3072' cloud.ply || fail 'wrong vertex count'
    local header vertex
    header=$(sed '/^end_header$/q' cloud.ply | wc -c)
    (($(wc -c <cloud.ply) == header + 3072 * 27)) || fail 'wrong length'
    # Pixel (0, 0) looks along (-0.5, -0.5, 1).
    vertex=$(od -An -tf4 -j "$header" -N12 cloud.ply)$(od -An -tf4 -j $((header + 15)) -N12 cloud.ply)
    awk 'function near(a, b) { return (a - b) ^ 2 < 0.003 ^ 2 }
        { exit !($1 == -1 && $2 == -1 && $3 == 2 && near($4, -1 / 64) && near($5, -1 / 64) && near($6, 1 / 32)) }' \
        <<<"$vertex" || fail "the first vertex is $vertex"
    same <(tail -c 13 cloud.ply | head -c 1) <(tail -c 1 wall.pgm)
}

test_float_depth_needs_no_scale() {
    make_wall
    pfm $WIDTH $HEIGHT 1 2 >near.pfm
    pfm $WIDTH $HEIGHT 1 2.03125 >far.pfm
    succeeds "${WALL[@]}" -o scaled.npy
    succeeds scene wall.pgm near.pfm wall.pgm far.pfm "${CAMERA[@]}" -o float.npy --truth scaled.npy
    mm_below 0.01
    has_no_warning
    succeeds scene wall.pgm near.pfm wall.pgm far.pfm "${CAMERA[@]}" -o ignored.npy --depth-scale 1000
    says 'has no effect'
    same float.npy ignored.npy
}

test_presets_and_settings_act() {
    make_wall
    # Every setting finds the exact motion of an unchanged picture, so this one moves by a pixel.
    picture 5001 >moved.pgm
    local call=(scene wall.pgm near.pgm moved.pgm far.pgm "${CAMERA[@]}" --depth-scale 1024)
    succeeds "${call[@]}" -o default.npy
    succeeds "${call[@]}" -o classic.npy --preset classic --backend cpu --threads 1
    says 'computed on cpu (1 thread)'
    succeeds "${call[@]}" -o set.npy --set iterations=1
    differ default.npy classic.npy
    differ default.npy set.npy
    refuses 2 "unknown preset 'fast'; use default or classic" "${call[@]}" -o out.npy --preset fast
    refuses 2 "unknown setting 'depthScale'" "${call[@]}" -o out.npy --set depthScale=1
    refuses 2 'mu is -1' "${call[@]}" -o out.npy --set mu=-1
}

test_refuses_wrong_calls() {
    make_wall
    local files=(scene wall.pgm near.pgm wall.pgm far.pgm -o out.npy)
    refuses 2 'the second depth is missing' scene a b c -o out.npy
    refuses 2 '--intrinsics is required' "${files[@]}" --depth-scale 1000
    refuses 2 'four numbers' "${files[@]}" --intrinsics 1,2,3
    refuses 2 'four numbers' "${files[@]}" --intrinsics 1,2,3,4,
    refuses 2 "cx in --intrinsics is 'nan'" "${files[@]}" --intrinsics 1,2,nan,4
    refuses 2 'fx in --intrinsics is 0, but a focal length must be positive' "${files[@]}" --intrinsics 0,2,3,4
    refuses 2 'fy in --intrinsics is -2' "${files[@]}" --intrinsics 1,-2,3,4
    refuses 2 "--depth-scale is required, as 'near.pgm' is 16-bit" "${files[@]}" "${CAMERA[@]}"
    refuses 2 'did you mean 5000?' "${files[@]}" "${CAMERA[@]}" --depth-scale 0.0002
    refuses 2 'at least 1' "${files[@]}" "${CAMERA[@]}" --depth-scale 0
    refuses 2 '.npy, .pfm or .ply' "${WALL[@]}" -o out.flo
    refuses 2 'named for two outputs' "${WALL[@]}" -o out.npy --flow out.npy
}

test_refuses_bad_depth() {
    make_wall
    pgm 65535 '\x08\0' 63 >narrow.pgm
    local options=("${CAMERA[@]}" --depth-scale 1000 -o out.npy)
    refuses 1 "'wall.pgm' is 64x48 and 'narrow.pgm' is 63x48" scene wall.pgm near.pgm wall.pgm narrow.pgm "${options[@]}"
    refuses 1 'the sizes differ' scene wall.pgm near.pgm narrow.pgm narrow.pgm "${options[@]}"
    refuses 1 "'wall.pgm': it is an 8-bit image" scene near.pgm wall.pgm wall.pgm far.pgm "${options[@]}"
    refuses 1 'it is a colour image' scene "$FIRST" "$SECOND" wall.pgm far.pgm "${options[@]}"
    refuses 1 "'none.png': No such file" scene wall.pgm none.png wall.pgm far.pgm "${options[@]}"
}

test_warns_of_implausible_depth() {
    make_wall
    local call=(scene wall.pgm near.pgm wall.pgm far.pgm "${CAMERA[@]}" -o out.npy)
    succeeds "${call[@]}" --depth-scale 1
    says "'near.pgm', the median depth is 2048 m"
    succeeds "${call[@]}" --depth-scale 65536
    says "'near.pgm', the median depth is 0.03125 m"
    pfm $WIDTH $HEIGHT 1 1024 >millimetres.pfm
    succeeds scene wall.pgm millimetres.pfm wall.pgm millimetres.pfm "${CAMERA[@]}" -o out.npy
    says 'float depth must be in metres'
}

test_warns_of_intrinsics_for_another_size() {
    make_wall
    succeeds scene wall.pgm near.pgm wall.pgm near.pgm --intrinsics 525,525,319.5,239.5 --depth-scale 1024 -o out.npy
    says 'the principal point is outside the frame'
}

test_warns_of_intrinsics_as_fractions() {
    make_wall
    succeeds scene wall.pgm near.pgm wall.pgm near.pgm --intrinsics 0.82,1.09,0.5,0.5 --depth-scale 1024 -o out.npy
    says 'seem to be fractions of the frame'
}

test_takes_intrinsics_as_a_text_file_holds_them() {
    make_wall
    succeeds "${WALL[@]}" -o plain.npy
    local text
    for text in '64,32,32,16 ' $'64,32,32,16\r' $'\xef\xbb\xbf64 , 32,\t32, 16\r\n'; do
        succeeds scene wall.pgm near.pgm wall.pgm far.pgm --intrinsics "$text" --depth-scale '1024 ' -o typed.npy
        same plain.npy typed.npy
    done
}

test_max_depth_hides_holes_that_are_marked_with_65535() {
    make_wall
    { head -c -128 near.pgm && repeat 128 '\xff'; } >marked.pgm
    { head -c -128 near.pgm && repeat 128 '\0'; } >holed.pgm
    local rest=(wall.pgm far.pgm "${CAMERA[@]}" --depth-scale 1024)
    succeeds scene wall.pgm holed.pgm "${rest[@]}" -o holed.npy
    succeeds scene wall.pgm marked.pgm "${rest[@]}" -o marked.npy
    says "'marked.pgm', 64 pixels have the largest 16-bit depth"
    succeeds scene wall.pgm marked.pgm "${rest[@]}" -o marked.npy --max-depth 10
    has_no_warning
    same holed.npy marked.npy
    refuses 2 'maxDepth is 0' "${WALL[@]}" -o out.npy --max-depth 0
}

test_reads_depth_from_pfm_with_spaces_or_three_channels() {
    make_wall
    { printf 'Pf %d %d  -1.0 \n' $WIDTH $HEIGHT && repeat $((WIDTH * HEIGHT)) "${FLOAT[2]}"; } >spaced.pfm
    pfm $WIDTH $HEIGHT 3 2.03125 >three.pfm
    succeeds "${WALL[@]}" -o scaled.npy
    succeeds scene wall.pgm spaced.pfm wall.pgm three.pfm "${CAMERA[@]}" -o float.npy --truth scaled.npy
    mm_below 0.01
}

test_writes_the_pose_and_what_moves() {
    make_wall
    # The wall is 2 m away, so a pixel is 1/32 m wide on it. The picture moves left as the camera moves right.
    picture 5001 >moved.pgm
    succeeds scene wall.pgm near.pgm moved.pgm near.pgm "${CAMERA[@]}" --depth-scale 1024 --pose pose.txt --moving moving.pgm
    says 'the camera moved by'
    awk '{ for (i = 1; i <= 4; i++) off += ($i - (i == NR) - (NR == 1 && i == 4) / 32) ^ 2 }
        END { exit !(NR == 4 && off < 0.002 ^ 2) }' pose.txt || fail "the pose is $(<pose.txt)"
    (($(tail -c $((WIDTH * HEIGHT)) moving.pgm | tr -d '\0' | wc -c) < 100)) || fail 'the wall moves on its own'
    pgm 65535 '\0\0' >none.pgm
    exits 1 scene wall.pgm none.pgm wall.pgm none.pgm "${CAMERA[@]}" --depth-scale 1024 --pose none.txt
    says 'too few points'
    [[ ! -e none.txt ]] || fail 'a pose was written without a fit'
}

test_no_valid_depth_gives_nan_and_a_warning() {
    make_wall
    pfm $WIDTH $HEIGHT 1 0 nan -2 >none.pfm
    local call=(scene wall.pgm near.pgm wall.pgm none.pfm "${CAMERA[@]}" --depth-scale 1024)
    succeeds "${call[@]}" -o out.npy --color out.png
    says "'none.pfm' has no valid depth"
    (($(grep -c 'no valid depth' "$WORK/stderr") == 1)) || fail 'warned more than once'
    refuses 1 'nothing to score' eval --scene out.npy out.npy
    succeeds "${call[@]}" -o out.ply
    grep -aqx 'element vertex 0' out.ply || fail 'points without depth'
}

test_motion_read_as_flow_gets_a_warning() {
    pfm 2 1 3 2 3 0 2 3 -2 >motion.pfm
    pfm 2 1 3 2 3 0 2 3 nan >flow.pfm
    succeeds eval flow.pfm motion.pfm
    says "'motion.pfm' seems to hold 3-D motion"
    succeeds convert motion.pfm out.flo
    says "'motion.pfm' seems to hold 3-D motion"
    succeeds eval flow.pfm flow.pfm
    [[ ! -s $WORK/stderr ]] || fail "a warning for a flow: $(<"$WORK/stderr")"
}

test_eval_gives_exact_scores() {
    pfm 4 1 3 0 3 4 0 0 2 nan 0 0 4 4 4 >estimate.pfm
    pfm 4 1 3 0 0 0 0 0 2 0 0 0 0 0 nan >truth.pfm
    succeeds eval --scene estimate.pfm truth.pfm
    prints 'EPE     2500.000 mm'
    prints 'RMSE    3535.534 mm'
    prints 'Motion  1000.000 mm'
    prints 'Missing 1 pixels'
    succeeds eval --scene estimate.pfm truth.pfm --json
    prints '{"epe": 2.5, "rmse": 3.53553391, "trueLength": 1, "validPixels": 2, "missingPixels": 1}'
    flo 4 1 0 0 >flow.flo
    refuses 1 'must be .pfm or .npy' eval --scene flow.flo truth.pfm
    refuses 1 'not 3-D motion' eval --scene estimate.pfm "$FIRST"
}

test_eval_takes_png_truth_where_its_flow_is_valid() {
    # As motion, KITTI's code for (2, -2) reads (0.0128, -0.0128, -3.2767) m.
    flo 2 1 2 -2 >codes.flo
    flo 2 1 0 0 nan nan >valid.flo
    pfm 2 1 3 2 0 0 >estimate.pfm
    succeeds convert codes.flo motion.png
    refuses 1 "there is no 'flow.png'" eval --scene estimate.pfm motion.png
    succeeds convert valid.flo flow.png
    succeeds eval --scene estimate.pfm motion.png
    prints 'EPE     3832.2'
    prints 'Valid   1 pixels'
    refuses 1 'this is the image flow' eval --scene estimate.pfm flow.png
}

run_tests
