#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Holds every preset of one build against another's, on OpenCV's samples and on XFLOW_DATA if that is set.
# Usage: same_accuracy.sh XFLOW REFERENCE_XFLOW
# The limits are the contract's for two backends: 0.02 px apart, or 2% in the error against the truth.

# shellcheck source-path=SCRIPTDIR source=../cli/helpers.bash
source "$(dirname "$0")/../cli/helpers.bash"
# shellcheck source-path=SCRIPTDIR source=algorithms.bash
source "$(dirname "$0")/algorithms.bash"
shopt -s nullglob
REFERENCE=$(realpath "${2:?give the path to the other xflow}")

PAIRS=() SCENE_TRUTHS=() OXFORD_SETS=()
if [[ -n ${XFLOW_DATA:-} ]]; then
    DATA=$(realpath "$XFLOW_DATA")
    PAIRS=("$DATA"/{middlebury,sintel,kitti}/*/)
    SCENE_TRUTHS=("$DATA"/rgbd/*/motion.png)
    OXFORD_SETS=("$DATA"/oxford/*/)
    ((${#PAIRS[@]})) || fail "XFLOW_DATA=$XFLOW_DATA has no pairs"
else
    echo 'XFLOW_DATA is not set, so only the samples are compared'
fi

# both EXTENSION ARGUMENT...: writes new.EXTENSION and old.EXTENSION.
both() {
    succeeds "${@:2}" --backend cpu -o "new.$1"
    XFLOW=$REFERENCE succeeds "${@:2}" --backend cpu -o "old.$1"
}

# near NAME LIMIT ARGUMENT of xflow eval...: the limit is in pixels or metres.
near() {
    local distance
    distance=$("$REFERENCE" eval --json "${@:3}" | sed -nE 's/.*"epe": ([0-9][^,]*),.*/\1/p')
    echo "    $1: $distance apart"
    awk -v d="$distance" -v limit="$2" 'BEGIN { exit !(d != "" && d + 0 <= limit) }' || fail "that is over $2"
}

# as_accurate NAME ARGUMENT...: the arguments include --truth.
as_accurate() {
    local program errors=()
    for program in "$XFLOW" "$REFERENCE"; do
        XFLOW=$program succeeds "${@:2}" --backend cpu -o out.npy
        errors+=("$(output | awk '$1 == "EPE" { print $2 }')")
    done
    echo "    $1: error ${errors[0]} against ${errors[1]}"
    awk -v a="${errors[0]}" -v b="${errors[1]}" 'BEGIN { exit !(b > 0 && a >= 0.98 * b && a <= 1.02 * b) }' ||
        fail 'they differ by over 2%'
}

# same_matches A B: 99% of each side's matches join the same whole pixels as one of the other's.
same_matches() {
    both csv match "$1" "$2"
    awk -F, -v name="${2#"${2%/*/*}"/}" 'FNR > 1 {
            key = int($1) " " int($2) " " int($3) " " int($4)
            if (FILENAME == "old.csv") { old++; left[key]++ } else { new++; shared += left[key]-- > 0 }
        } END {
            printf "    match %s: %d against %d, %d shared\n", name, new, old, shared
            exit !(old > 0 && shared >= 0.99 * old && shared >= 0.99 * new)
        }' old.csv new.csv || fail 'too few are shared'
}

test_flow() {
    local item call pair
    for item in "${FLOW_PRESETS[@]}"; do
        call=(flow --method "${item%:*}" --preset "${item#*:}")
        both flo "${call[@]}" "$FIRST" "$SECOND"
        near "$item rubberwhale" 0.02 {new,old}.flo
        for pair in "${PAIRS[@]}"; do
            as_accurate "$item ${pair#"$DATA"/}" "${call[@]}" "$pair"frame{0,1}.png --truth "$pair/flow.png"
        done
    done
}

test_scene_flow() {
    local preset truth pair
    for preset in "${SCENE_PRESETS[@]}"; do
        both npy scene --preset "$preset" "${WALL[@]}"
        # 0.02 px at the wall's distance.
        near "scene:$preset wall" 0.00008 {new,old}.npy --scene
        for truth in "${SCENE_TRUTHS[@]}"; do
            pair=${truth%motion.png}
            as_accurate "scene:$preset ${pair#"$DATA"/}" scene "$pair"{frame0,depth0,frame1,depth1}.png \
                --preset "$preset" --intrinsics "$(<"$pair/intrinsics.txt")" --depth-scale 5000 --truth "$truth"
        done
    done
}

test_match() {
    local set
    same_matches "$SAMPLES"/graf{1,3}.png
    for set in "${OXFORD_SETS[@]}"; do
        same_matches "$set"img{1,3}.png
    done
}

run_tests
