#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Videos as cameras, editors and stopped downloads leave them.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source-path=SCRIPTDIR source=clips.bash
source "$(dirname "$0")/clips.bash"

CPU=(video --backend cpu -o out)

encode() { ffmpeg -v error -nostdin "$@" || fail "ffmpeg $* failed"; }

# sample FILE [OPTION]...: 60 frames in three seconds, with a key frame each second.
sample() { encode -f lavfi -i testsrc2=s=160x120:r=20:d=3 "${@:2}" -g 20 "$1"; }

# overwrite FILE OFFSET, with standard input.
overwrite() { dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

# with_matrix FILE A B C D: sets the first track's matrix. Each entry is 0, 1 or -1.
with_matrix() {
    local -A fixed=([0]='\0\0\0\0' [1]='\0\x01\0\0' [-1]='\xff\xff\0\0')
    local header
    header=$(grep -aob tkhd "$1" | head -n 1)
    printf '%b' "${fixed[$2]}${fixed[$3]}${fixed[0]}${fixed[$4]}${fixed[$5]}" | overwrite "$1" $((${header%:*} + 44))
}

test_frames_are_turned_upright() {
    local case name a b c d width height u v
    pgm 96 64 0 >0.pgm
    pgm 96 64 2 >1.pgm
    encode -i %d.pgm -c:v mpeg4 -q:v 1 plain.mp4
    for case in 'right 0 1 -1 0 64 96 0 2' 'left 0 -1 1 0 64 96 0 -2' 'over -1 0 0 -1 96 64 -2 0'; do
        read -r name a b c d width height u v <<<"$case"
        cp plain.mp4 "$name.mp4"
        with_matrix "$name.mp4" "$a" "$b" "$c" "$d"
        flo "$width" "$height" "$u" "$v" >truth.flo
        succeeds "${CPU[@]}" "$name.mp4" --preset medium
        epe_below 0.3 "out/$name/flow_00000.flo" truth.flo
    done
}

test_a_whole_file_may_state_too_many_frames() {
    sample whole.mp4
    encode -ss 1.5 -i whole.mp4 -c copy edited.mp4
    succeeds "${CPU[@]}" edited.mp4
    says "'edited.mp4' ends after 30 of its stated 40 frames, but the file seems whole"
    says "'edited.mp4' is done: 29 written"
    sample sound.mkv -f lavfi -i sine=d=4 -c:a flac
    succeeds "${CPU[@]}" sound.mkv
    says "'sound.mkv' is done: 59 written"
    sample stream.ts -f lavfi -i sine=d=4
    sample - -f avi >piped.avi
    sample - -f ivf >vp8.ivf
    succeeds "${CPU[@]}" stream.ts piped.avi vp8.ivf
    sample - -f lavfi -i sine=d=4 -movflags frag_keyframe+empty_moov -f mp4 >fragments.mp4
    sample indexed.mp4 -f lavfi -i sine=d=4 -movflags dash+global_sidx+frag_keyframe+skip_trailer
    succeeds "${CPU[@]}" fragments.mp4 indexed.mp4
    says "'fragments.mp4' is done: 59 written"
    says "'indexed.mp4' is done: 59 written"
}

test_a_short_file_that_cannot_be_checked_names_the_remedy() {
    sample sound.nut -f lavfi -i sine=d=4 -c:a flac
    exits 1 "${CPU[@]}" sound.nut
    says 'if it is whole, convert it to Matroska'
    encode -i sound.nut -an -c:v ffv1 converted.mkv
    succeeds "${CPU[@]}" converted.mkv
    says 'is done: 59 written'
}

test_a_cut_file_is_not_done() {
    local type size
    for type in mp4 mkv avi flv ivf; do
        sample "whole_$type.$type" -movflags faststart
        succeeds "${CPU[@]}" "whole_$type.$type"
        says 'is done: 59 written'
        ! grep warning "$WORK/stderr" || fail "a whole $type file drew a warning"
        size=$(wc -c <"whole_$type.$type")
        head -c $((size / 2)) "whole_$type.$type" | tee "cut_$type.$type" >"zeros_$type.$type"
        truncate -s "$size" "zeros_$type.$type"
        exits 1 "${CPU[@]}" {cut,zeros}"_$type.$type"
        says "'cut_$type.$type' failed: the video ends after"
        says "'zeros_$type.$type' failed: the video ends after"
        absent "out/cut_$type/.xflow-done"
    done
}

test_a_hole_or_a_lost_fragment_is_not_done() {
    local size last
    sample hole.mkv
    size=$(wc -c <hole.mkv)
    head -c $((size / 2 - 1000)) /dev/zero | overwrite hole.mkv $((size / 2))
    sample whole.mp4 -movflags dash+global_sidx+frag_keyframe
    last=$(grep -aob moof whole.mp4 | tail -n 1)
    head -c $((${last%:*} - 4)) whole.mp4 >lost.mp4
    exits 1 "${CPU[@]}" hole.mkv lost.mp4
    says '2 of 2 input(s) failed'
}

test_a_trailer_or_silence_is_no_cut() {
    local type
    for type in mp4 mkv flv wmv; do
        sample "$type.$type" -f lavfi -i sine=d=3
        echo 'A tag that some program added.' >>"$type.$type"
    done
    sample silent.mov -f lavfi -t 3 -i anullsrc -c:a pcm_s16le -movflags faststart
    succeeds "${CPU[@]}" mp4.mp4 mkv.mkv flv.flv wmv.wmv silent.mov
    ! grep warning "$WORK/stderr" || fail "a whole file drew a warning"
}

test_a_cut_that_hides_the_length_is_named() {
    local type
    for type in mov wmv; do
        sample "whole.$type"
        head -c $(($(wc -c <"whole.$type") / 2)) "whole.$type" >"$type.$type"
    done
    exits 1 "${CPU[@]}" mov.mov wmv.wmv
    says "'mov.mov' failed: the file is truncated"
    says "'wmv.wmv' seems to be truncated"
}

test_damage_that_stops_the_decoder_is_not_an_end() {
    local size
    sample damaged.mp4 -c:v libx264 -threads 1
    size=$(wc -c <damaged.mp4)
    head -c $((size / 10)) /dev/zero | tr '\0' '\377' | overwrite damaged.mp4 $((size / 2))
    exits 1 "${CPU[@]}" damaged.mp4
    says 'the video is damaged after'
}

test_fragments_are_read_whole_or_refused() {
    sample streamed.mp4 -movflags frag_keyframe+empty_moov
    succeeds "${CPU[@]}" streamed.mp4
    says 'is done: 59 written'
    sample mixed.mp4 -movflags frag_keyframe
    if "$XFLOW" "${CPU[@]}" mixed.mp4 2>"$WORK/stderr"; then
        says 'is done: 59 written'
    else
        says 'only its first fragment'
    fi
}

run_tests
