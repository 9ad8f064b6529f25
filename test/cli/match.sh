#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# xflow match.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"

CALL=(match "$FIRST" "$SECOND" --backend cpu)

rows() { echo $(($(wc -l <"$1") - 1)); }

if "$XFLOW" match a b -o "$WORK/out.csv" 2>&1 | grep -q NONFREE; then
    # shellcheck disable=SC2317 # run_tests finds it by name.
    test_names_the_patent_switch() { refuses 1 OPENCV_ENABLE_NONFREE "${CALL[@]}" -o out.csv; }
    run_tests
    exit
fi

test_matches_and_picture() {
    succeeds "${CALL[@]}" -o out.csv --draw out.png
    says "$(rows out.csv) matches"
    [[ $(head -1 out.csv) == x0,y0,x1,y1,distance ]] || fail "wrong header: $(head -1 out.csv)"
    [[ $(head -c 4 out.png) == *PNG ]] || fail 'out.png is not a PNG'
    # Nothing in this pair moves more than 5 px.
    awk -F, 'NR > 1 { near += ($1 - $3) ^ 2 + ($2 - $4) ^ 2 < 36 } END { exit !(near > 200 && near > 0.9 * NR) }' \
        out.csv || fail 'too few matches are right'
    succeeds "${CALL[@]}" -o again.csv --threads 1
    same out.csv again.csv
}

test_options_take_effect() {
    local option
    succeeds "${CALL[@]}" -o plain.csv
    for option in --threshold=900 --ratio=0.3 --upright --extended --set=nOctaves=1; do
        succeeds "${CALL[@]}" -o other.csv "$option"
        differ plain.csv other.csv
    done
    succeeds "${CALL[@]}" -o few.csv --max-features 50 --ratio 1
    (($(rows few.csv) == 50)) || fail "$(rows few.csv) matches, not 50"
}

test_homography() {
    local call=(match "$SAMPLES/graf1.png" "$SAMPLES/graf3.png" --backend cpu)
    succeeds "${call[@]}" -o all.csv
    succeeds "${call[@]}" -o inliers.csv --homography h.txt
    (($(rows inliers.csv) > 50 && $(rows inliers.csv) < $(rows all.csv))) || fail "$(rows inliers.csv) inliers"
    # The true homography takes (400, 320) to (383.6, 336.3).
    awk '{ p[NR] = 400 * $1 + 320 * $2 + $3 }
        END { exit !((p[1] / p[3] - 383.6) ^ 2 + (p[2] / p[3] - 336.3) ^ 2 < 9) }' h.txt ||
        fail "wrong homography: $(<h.txt)"
    refuses 1 'no homography fits' match "$FIRST" "$SAMPLES/graf1.png" -o none.csv --homography none.txt --backend cpu
}

test_flat_image() {
    printf 'P5\n2 2\n65535\naaaaaaaa' >flat.pgm
    succeeds match "$FIRST" flat.pgm -o out.csv --draw out.png
    (($(rows out.csv) == 0)) || fail 'a flat image has matches'
    refuses 1 'no homography fits 8 or more of the 0 matches' match flat.pgm "$FIRST" -o new.csv --homography h.txt
}

test_wrong_calls() {
    refuses 2 '-o is required' "${CALL[@]}"
    refuses 2 '--ratio is 1.5' "${CALL[@]}" -o out.csv --ratio 1.5
    refuses 2 'hreshold is -1' "${CALL[@]}" -o out.csv --threshold -1
    refuses 2 '--max-features is -1' "${CALL[@]}" -o out.csv --max-features -1
    refuses 2 out.csv "${CALL[@]}" -o out.csv --homography out.csv
    refuses 1 missing.png match "$FIRST" missing.png -o out.csv
}

run_tests
