#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# xflow track, and the camera's columns of xflow video --stats.
source "$(dirname "$0")/helpers.bash"
source "$(dirname "$0")/clips.bash"

# pan FILE [IMAGE]: six frames, whose content moves 3 pixels to the left in each.
pan() { encode -loop 1 -i "${2:-$FIRST}" -vf 'format=gray,crop=240:160:100+3*n:100' -frames:v 6 -c:v ffv1 "$1"; }

test_tracks_follow_a_pan() {
    local backend
    pan clip.mkv
    for backend in $(backends); do
        succeeds track clip.mkv -o tracks.csv --max-points 40 --start 1 --backend "$backend"
        says "5 frames, computed on $backend"
        [[ $(head -n 1 tracks.csv) == frame,id,x,y ]] || fail 'header'
        awk -F , 'NR > 1 { rows[$1]++ } $1 == 1 { x[$2] = $3; y[$2] = $4 }
            $1 == 5 && $2 in x && ($3 - x[$2] + 12) ^ 2 + ($4 - y[$2]) ^ 2 < 0.01 { exact++ }
            END { exit !(NR == 201 && rows[1] == 40 && rows[5] == 40 && exact > 25) }' tracks.csv || fail "$(<tracks.csv)"
    done
}

test_a_mask_settings_and_drawing() {
    pan clip.mkv
    encode -f lavfi -i color=black:s=240x160 -vf drawbox=0:0:240:60:white:fill -frames:v 1 mask.png
    succeeds track - -o tracks.csv --mask mask.png --set minDistance=30 --draw drawn.AVI --backend cpu <clip.mkv
    awk -F , 'NR > 1 && $4 > 60 { exit 1 } END { exit !(NR > 12 && NR < 150) }' tracks.csv || fail "$(<tracks.csv)"
    [[ $(ffprobe -v error -count_frames -show_entries stream=width,nb_read_frames -of csv=p=0 drawn.AVI) == 240,6 ]] ||
        fail 'the drawn video is wrong'
    deep_frames deep
    succeeds track deep -o deep.csv --draw deep.avi --backend cpu
    grep -q '^1,3,' deep.csv || fail "$(<deep.csv)"
}

test_bad_calls_change_nothing() {
    pan clip.mkv
    frames in 3
    echo mine >out.csv
    refuses 2 'also an input' track clip.mkv -o clip.mkv
    refuses 2 '.avi' track clip.mkv -o out.csv --draw out.mp4
    refuses 2 '--max-points' track clip.mkv -o out.csv --max-points -1
    refuses 2 'winWidth' track clip.mkv -o out.csv --set winWidth=1
    refuses 1 "'none.mp4'" track none.mp4 -o out.csv
    refuses 1 '48x32' track clip.mkv -o out.csv --mask in/8.pgm
    pgm 20 20 0 >in/11.pgm
    refuses 1 "11.pgm' is 20x20" track in -o out.csv --draw out.avi
}

test_stats_have_the_camera_and_cuts() {
    local backend
    pan a.mkv
    pan b.mkv "$SAMPLES/graf1.png"
    encode -i a.mkv -i b.mkv -filter_complex '[0]setsar=1[a];[1]setsar=1[b];[a][b]concat' -c:v ffv1 clip.mkv
    for backend in $(backends); do
        succeeds video clip.mkv -o "$backend" --stats --backend "$backend"
        awk -F , 'NR == 1 { next } NF != 18 { wrong++ }
            $1 == 5 && !($7 == 1 && $9 == 0 && $10 == "nan") { wrong++ }
            $1 != 5 && !($7 == 0 && $8 < 0.3 && $9 > 0.9 && ($12 + 3) ^ 2 + $15 ^ 2 < 0.1 && $18 == 1) { wrong++ }
            END { exit wrong || NR != 12 }' "$backend/clip/stats.csv" || fail "$(<"$backend/clip/stats.csv")"
    done
}

run_tests
