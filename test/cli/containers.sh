#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Videos as cameras, editors and stopped downloads leave them.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source-path=SCRIPTDIR source=clips.bash
source "$(dirname "$0")/clips.bash"

CPU=(video --backend cpu -o out)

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
    for case in 'right 0 1 -1 0 64 96 0 2' 'left 0 -1 1 0 64 96 0 -2' 'over -1 0 0 -1 96 64 -2 0' \
        'mirror -1 0 0 1 96 64 -2 0' 'upturned 1 0 0 -1 96 64 2 0' 'transposed 0 1 1 0 64 96 0 2'; do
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
    never_says warning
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

test_whole_files_of_many_kinds_draw_no_warning() {
    local name
    for name in a.nut b.ts c.mpg d.ogv e.webm f.mxf g.3gp; do
        case $name in
        *.mpg | *.mxf) encode -f lavfi -i testsrc2=s=160x120:r=25:d=2.4 -f lavfi -i sine=d=4:r=48000 "$name" ;;
        *.3gp) sample "$name" -c:v mpeg4 ;;
        *) sample "$name" -f lavfi -i sine=d=4 ;;
        esac
    done
    sample h.avi -c:v libx264
    sample i.h264
    sample j.y4m
    sample k.gif
    sample l.mov -c:v prores
    sample m.mp4 -c:v libx265 -x265-params log-level=none
    pgm 48 32 0 >cover.pgm
    sample n.mp4 -i cover.pgm -map 1 -map 0 -c:v:0 mjpeg -disposition:v:0 attached_pic
    for name in ?.*; do
        succeeds "${CPU[@]}" "$name" --stats
        says 'is done: 59 written'
        never_says warning
    done
}

test_a_recording_may_begin_between_key_frames() {
    sample whole.ts -c:v libx264
    tail -c +$((188 * 40 + 1)) whole.ts >late.ts
    succeeds "${CPU[@]}" late.ts
    says 'is done: 39 written'
    never_says warning
    # This decoder makes up what is missing.
    sample whole.hevc.ts -c:v libx265 -x265-params log-level=none:scenecut=0:open-gop=0
    tail -c +$((188 * 30 + 1)) whole.hevc.ts >late.hevc.ts
    succeeds "${CPU[@]}" whole.hevc.ts late.hevc.ts
    says 'frame(s) are passed over'
    same out/whole.hevc/flow_00020.flo out/late.hevc/flow_00000.flo
}

test_joined_recordings_are_no_damage() {
    sample first.ts -c:v libx264
    sample later.ts -c:v libx264 -output_ts_offset 60
    cat first.ts first.ts >again.ts
    cat first.ts later.ts >pause.ts
    succeeds "${CPU[@]}" again.ts
    never_says warning
    succeeds "${CPU[@]}" pause.ts
    says 'The longest gap is before frame 60'
    says 'is done: 119 written'
    never_says damaged
}

test_concealed_damage_is_named_on_any_number_of_threads() {
    local threads
    sample clip.h264 -threads 1
    printf '%040d' 7 | overwrite clip.h264 $(($(wc -c <clip.h264) / 2))
    for threads in 1 2 2 2 2; do
        succeeds "${CPU[@]}" clip.h264 --stats --force --threads $threads
        says 'is damaged near frame'
    done
}

test_an_avi_file_stops_at_its_hole() {
    sample hole.avi -c:v mjpeg -q:v 3
    head -c 20000 /dev/zero | overwrite hole.avi $(($(wc -c <hole.avi) / 2))
    exits 1 "${CPU[@]}" hole.avi --end 45
    says 'the video '
    absent out/hole/flow_00033.flo
}

test_a_cut_file_is_not_done() {
    local type size
    for type in mp4 mkv avi flv ivf; do
        sample "whole_$type.$type" -movflags faststart
        succeeds "${CPU[@]}" "whole_$type.$type"
        says 'is done: 59 written'
        never_says warning
        size=$(wc -c <"whole_$type.$type")
        head -c $((size / 2)) "whole_$type.$type" | tee "cut_$type.$type" >"zeros_$type.$type"
        truncate -s "$size" "zeros_$type.$type"
        exits 1 "${CPU[@]}" {cut,zeros}"_$type.$type"
        says "'cut_$type.$type' failed: the video "
        says "'zeros_$type.$type' failed: the video "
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

test_a_gap_in_the_middle_is_not_done() {
    local type size threads
    for type in mkv mp4 avi ts flv; do
        sample "$type.$type" -c:v libx264 -threads 1
        size=$(wc -c <"$type.$type")
        head -c $((size / 8)) /dev/zero | overwrite "$type.$type" $((size * 2 / 5))
        for threads in 1 2; do
            exits 1 "${CPU[@]}" "$type.$type" --threads "$threads"
            says "failed: the video "
            absent "out/$type/.xflow-done"
        done
    done
    succeeds "${CPU[@]}" mkv.mkv --end 15 --force
    says 'is done: 14 written'
}

test_a_trailer_or_silence_is_no_cut() {
    local type
    for type in mp4 mkv flv wmv; do
        sample "$type.$type" -f lavfi -i sine=d=3
        echo 'A tag that some program added.' >>"$type.$type"
    done
    sample silent.mov -f lavfi -t 3 -i anullsrc -c:a pcm_s16le -movflags faststart
    succeeds "${CPU[@]}" mp4.mp4 mkv.mkv flv.flv wmv.wmv silent.mov
    never_says warning
}

test_a_cut_that_hides_the_length_is_named() {
    local type
    for type in mov wmv; do
        sample "whole.$type"
        head -c $(($(wc -c <"whole.$type") / 2)) "whole.$type" >"$type.$type"
    done
    exits 1 "${CPU[@]}" mov.mov wmv.wmv
    says "'mov.mov' failed: the file is truncated"
    says "warning: 'wmv.wmv' "
}

test_damage_that_stops_the_decoder_is_not_an_end() {
    local size
    sample damaged.mp4 -c:v libx264 -threads 1
    size=$(wc -c <damaged.mp4)
    head -c $((size / 10)) /dev/zero | tr '\0' '\377' | overwrite damaged.mp4 $((size / 2))
    exits 1 "${CPU[@]}" damaged.mp4
    says 'the video is damaged after'
}

test_fragments_are_read_whole() {
    sample streamed.mp4 -movflags frag_keyframe+empty_moov
    sample mixed.mp4 -movflags frag_keyframe
    succeeds "${CPU[@]}" streamed.mp4 mixed.mp4
    says "'streamed.mp4' is done: 59 written"
    says "'mixed.mp4' is done: 59 written"
}

test_a_name_is_always_a_local_file() {
    local name
    sample clip.avi -frames:v 3
    mkdir http:
    for name in concat:clip.avi pipe:0 http:/a.avi; do
        exits 1 "${CPU[@]}" "$name"
        says 'No such file'
        cp clip.avi "$name"
        succeeds "${CPU[@]}" "$name" </dev/null
        says 'is done: 2 written'
    done
    encode -i clip.avi f%03d.png
    cp f001.png f%03d.png
    exits 1 "${CPU[@]}" f%03d.png
    says 'it has 1 frame(s)'
}

test_standard_input() {
    sample clip.mp4 -c:v mpeg4 -q:v 1
    sample clip.nut -c:v mpeg4 -q:v 1
    succeeds "${CPU[@]}" clip.mp4
    succeeds "${CPU[@]}" - <clip.mp4
    same out/clip/flow_00058.flo out/stdin/flow_00058.flo
    rm -r out/stdin
    exits 1 "${CPU[@]}" - < <(cat clip.mp4)
    says 'cannot be read from a pipe'
    succeeds "${CPU[@]}" - < <(cat clip.nut)
    same out/clip/flow_00058.flo out/stdin/flow_00058.flo
    refuses 2 'results of an earlier pipe' "${CPU[@]}" - </dev/null
    succeeds "${CPU[@]}" - --force < <(sample - -frames:v 3 -f nut)
    holds out/stdin .xflow-done .xflow-settings flow_0000{0,1}.flo
}

run_tests
