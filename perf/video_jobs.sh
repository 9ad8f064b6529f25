#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Times whole runs of xflow on H.264 video, from start to exit, beside ffmpeg decoding the same files.
# Usage: perf/video_jobs.sh XFLOW FOLDER [OPTION of xflow]...
# FOLDER keeps the inputs, which are made once from the samples in XFLOW_SAMPLES. REPEATS (default 20) is how often
# each is played in a run. The results go under TMPDIR, and take 600 MB for each repeat.
set -euo pipefail
xflow=$(realpath "${1:?give the path to xflow}")
inputs=$(realpath -m "${2:?give a folder for the inputs}")
options=("${@:3}")
repeats=${REPEATS:-20} frames=270
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# make_input NAME SAMPLE SIZE
make_input() {
    [[ -f $inputs/$1.mp4 ]] ||
        ffmpeg -v error -nostdin -i "${XFLOW_SAMPLES:?}/$2" -an -fps_mode passthrough -frames:v $frames \
            -vf "settb=1/30,setpts=N,scale=$3" -r 30 -c:v libx264 -preset fast -crf 21 -pix_fmt yuv420p "$inputs/$1.mp4"
}

# rate COUNT COMMAND...  Prints the items a second, as the median of three runs.
rate() {
    local start
    for _ in 1 2 3; do
        rm -rf "$work/out"
        start=$EPOCHREALTIME
        "${@:2}" 2>"$work/log" || { cat "$work/log" >&2 && exit 1; }
        awk "BEGIN { printf \"%.0f\n\", $1 / ($EPOCHREALTIME - $start) }"
    done | sort -n | sed -n 2p
}

decode() { ffmpeg -v error -nostdin -i "$1" -f null -; }

# row TITLE COUNT DECODING_RATE ARGUMENT...
row() {
    local ours
    ours=$(rate "$2" "$xflow" "${@:4}" -o "$work/out" "${options[@]}")
    echo "| $1 | $ours | $3 | $(sed -n 's/.* a second, on //p' "$work/log") |"
    grep busy "$work/log" >&2 || true
}

export LC_ALL=C
mkdir -p "$inputs"
make_input street vtest.avi 768:576
make_input film Megamind.avi 720:528
make_input street_1080p vtest.avi 1920:1080
cd "$work"
for name in street film street_1080p; do
    ffmpeg -v error -nostdin -stream_loop $((repeats - 1)) -i "$inputs/$name.mp4" -c copy "$name.mp4"
done

echo '| | xflow, pairs | ffmpeg, frames | on |'
echo '|---|--:|--:|---|'
count=$((frames * repeats))
for name in street film; do
    for ((i = 0; i < repeats; i++)); do
        ln -s "$inputs/$name.mp4" "$name$i.mp4"
        echo "$name$i.mp4" >>"$name.txt"
    done
    row "denseflow -s=1 -b=20 -ns=256, a list of $name clips" $((count - repeats)) "$(rate $count decode "$name.mp4")" \
        denseflow "$name.txt" -s=1 -b=20 -ns=256
done
decoding=$(rate $count decode street_1080p.mp4)
row 'video --preset medium --half --downscale 2 --stack, 1080p' $((count - 1)) "$decoding" \
    video street_1080p.mp4 --preset medium --half --downscale 2 --stack
row 'video --stats, 1080p' $((count - 1)) "$decoding" video street_1080p.mp4 --stats
