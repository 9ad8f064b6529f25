#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Runs each program of samples/, which lie beside xflow, on a view that pans by two pixels a frame.

# shellcheck source-path=SCRIPTDIR source=cli/helpers.bash
source "$(dirname "$0")/cli/helpers.bash"

ROOT=$(realpath "$(dirname "$0")/..")
export OPENCV_OPENCL_DEVICE=disabled

ffmpeg -v error -loop 1 -i "$FIRST" -vf 'crop=320:240:100+2*n:80' -frames:v 8 "$WORK/%d.png"
ffmpeg -v error -i "$WORK/%d.png" -c:v mjpeg -q:v 2 "$WORK/pan.avi"
PAIR=("$WORK/1.png" "$WORK/2.png")

# sample NAME ARGUMENT...
sample() {
    "${XFLOW%/*}/example_xflow_$1" "${@:2}" >"$WORK/stdout" 2>"$WORK/stderr" || fail "$1 failed: $(<"$WORK/stderr")"
}

# holds_for_output AWK_CONDITION: it is true of some line that the sample printed.
holds_for_output() { output | tr -d '(),[];' | awk "$1 { found = 1 } END { exit !found }" || fail "$(output)"; }

wrote() { [[ -s $1 ]] || fail "there is no $1"; }

test_every_sample_is_tested() {
    local source
    for source in "$ROOT"/samples/*.cpp; do
        declare -F "test_$(basename "$source" .cpp)" >/dev/null || fail "$source has no test"
    done
}

# shellcheck disable=SC2016 # The conditions are awk's.
{
    test_dense_flow() {
        sample dense_flow "${PAIR[@]}"
        holds_for_output '$1 == "PSNR" && $11 > $6 + 10'
        wrote flow.flo
        wrote flow.png
    }

    test_stream_flow() {
        sample stream_flow "$WORK/pan.avi"
        holds_for_output '$1 == "6:" && $2 > 1.9 && $2 < 2.1'
    }

    test_flow_data_set() {
        sample flow_data_set "$WORK/pan.avi"
        prints 'pan.npy: 7 flows, 0 left out'
        grep -qa "'<f2'.*(7, 60, 80, 2)" pan.npy || fail 'the stack has another shape'
    }

    test_track_points() {
        sample track_points "$WORK/pan.avi"
        holds_for_output '$1 > 100 && $6 < 1.3 * $1'
        wrote tracks.png
    }

    test_stabilize() {
        sample stabilize "$WORK/pan.avi"
        sample stream_flow stabilized.avi
        holds_for_output '$1 == "1:" && $2 < 0.6'
    }

    test_vorticity() {
        sample vorticity "${PAIR[@]}" vorticity.npy
        holds_for_output '$6 > 0 && $6 < 0.2'
        grep -qa '(240, 320)' vorticity.npy || fail 'the map has another shape'
    }

    test_scene_flow() {
        # A wall at 2 m, on which a pixel is 4 mm wide.
        { printf 'P5\n320 240\n65535\n' && head -c $((320 * 240 * 2)) /dev/zero | tr '\0' '\1'; } >depth.pgm
        sample scene_flow 500 500 160 120 128.5 "${PAIR[0]}" depth.pgm "${PAIR[1]}" depth.pgm "$WORK/3.png" depth.pgm
        holds_for_output '$1 ~ /3.png/ && $6 > 15.5 && $6 < 16.5'
        wrote motion.npy
        wrote moving.png
    }

    test_match_features() {
        sample match_features "${PAIR[@]}"
        holds_for_output '$1 > 0.7 * $4 && $1 > 50'
        wrote matches.png
    }

    test_compensated_flow() {
        sample compensated_flow "${PAIR[@]}"
        holds_for_output 'NF == 3 && $3 > -2.1 && $3 < -1.9'
        wrote compensated.png
    }

    test_interpolate_frames() {
        sample interpolate_frames "${PAIR[@]}"
        holds_for_output '$6 > $11 + 10'
        wrote middle.png
    }
}

run_tests
