#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# xflow video after an interruption, beside another run, and on an input that has changed.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source-path=SCRIPTDIR source=clips.bash
source "$(dirname "$0")/clips.bash"

CPU=(video --backend cpu)

LONG=("${CPU[@]}" "$SAMPLES/vtest.avi" --short-side 64 --method tvl1 --end 300)

test_a_signal_leaves_no_temporary_file() {
    local signal
    for signal in INT TERM HUP; do
        signalled_at $signal out/vtest/.flow_color.avi.part "${LONG[@]}" -o out --stack --stats --color-video
        holds out/vtest .xflow-settings
        signalled_at $signal dense/vtest/flow_x_00001.jpg denseflow "$SAMPLES/vtest.avi" -s=1 -ns=64 -o=dense
        [[ -z $(find dense -name '.*') ]] || fail "SIG$signal left $(find dense -name '.*')"
        rm -r dense
    done
}

test_a_signal_to_flow_leaves_no_temporary_file() {
    local pid
    encode -i "$FIRST" -s 2400x1600 large.png
    "$XFLOW" flow large.png large.png -o a.flo --backward b.png --color c.png --backend cpu 2>/dev/null &
    pid=$!
    while [[ -z $(find . -name '.xflow-*' -size +1) ]] && kill -0 $pid 2>/dev/null; do :; done
    kill -TERM $pid
    wait $pid
    (($? == 143)) || fail 'it did not end by the signal'
    holds . large.png
}

test_a_second_run_is_kept_out() {
    local pid call=("${LONG[@]}" --color-video)
    succeeds "${call[@]}" -o whole
    started_until out/vtest/.flow_color.avi.part "${call[@]}" -o out
    kill -STOP "$pid"
    (exits 1 "${call[@]}" -o out --force && says 'another run is writing')
    local status=$?
    kill -CONT "$pid"
    wait "$pid" || fail 'the first run failed'
    ((status == 0)) || exit 1
    same_tree out whole
}

test_a_second_denseflow_run_is_kept_out() {
    frames in 2
    mkdir -p out/in
    exec 8>out/in/.flow.jpg.lock.part
    flock 8
    exits 1 denseflow in -s=1 -o=out --backend=cpu
    says 'another run is writing'
    succeeds denseflow in -s=-1 -o=out --backend=cpu
}

test_an_input_is_known_by_its_content() {
    sample clip.y4m -frames:v 3
    succeeds "${CPU[@]}" clip.y4m -o out
    cp out/clip/flow_00001.flo before.flo
    touch clip.y4m
    succeeds "${CPU[@]}" clip.y4m -o out
    says 'already done'
    touch -r clip.y4m stamp
    head -c 4000 /dev/zero | overwrite clip.y4m 65000
    touch -r stamp clip.y4m
    succeeds "${CPU[@]}" clip.y4m -o out
    differ before.flo out/clip/flow_00001.flo

    frames in 3
    succeeds "${CPU[@]}" in -o out
    mv in/8.pgm in/11.pgm
    succeeds "${CPU[@]}" in -o out
    says 'is done: 2 written'
}

test_nothing_is_deleted_on_doubt() {
    frames store 4
    mkdir in
    ln -s "$PWD"/store/* in
    sample whole.mkv
    cp whole.mkv clip.mkv
    succeeds "${CPU[@]}" in clip.mkv -o out
    cp -r out before
    mv store/10.pgm .
    head -c $(($(wc -c <whole.mkv) / 2)) whole.mkv >clip.mkv
    exits 1 "${CPU[@]}" in clip.mkv -o out
    says '2 of 2 input(s) failed'
    : >store/10.pgm
    exits 1 "${CPU[@]}" in -o out
    same_tree out before
    mv 10.pgm store
    cp whole.mkv clip.mkv
    succeeds "${CPU[@]}" in clip.mkv -o out
    says '2 input(s) already done'
}

test_an_interrupted_force_goes_on_without_it() {
    local name
    for name in a b c; do
        ln -s "$SAMPLES/tree.avi" $name.avi
    done
    succeeds "${CPU[@]}" {a,b,c}.avi -o out --preset ultrafast
    succeeds "${CPU[@]}" {a,b,c}.avi -o whole --format npy
    killed_at out/b/flow_00002.npy "${CPU[@]}" {a,b,c}.avi -o out --format npy --force
    succeeds "${CPU[@]}" {a,b,c}.avi -o out --format npy
    says '1 input(s) already done'
    same_tree out whole
}

test_only_the_missing_pairs_are_computed() {
    local call=("${CPU[@]}" in --gap 2 --backward --occlusions)
    frames in 12
    succeeds "${call[@]}" -o whole
    cp -r whole out
    rm out/in/{.xflow-done,flow_00001.flo,backward_00002.flo,occlusions_00004.png,flow_00009.flo}
    succeeds "${call[@]}" -o out
    says 'is done: 4 written'
    same_tree out whole
}

test_force_deletes_only_what_was_asked_for() {
    frames in 2
    succeeds "${CPU[@]}" in -o out --stack --backward
    echo mine >out/in/stats.csv
    succeeds "${CPU[@]}" in -o out --force
    holds out/in .xflow-done .xflow-settings flow_00000.flo stats.csv
}

run_tests
