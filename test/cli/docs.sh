#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# The README, doc/ and the tutorials: their C++ snippets and xflow commands run, and their links lead somewhere.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source-path=SCRIPTDIR source=clips.bash
source "$(dirname "$0")/clips.bash"

ROOT=$(realpath "$(dirname "$0")/../..")
PAGES=("$ROOT"/{README,CHANGELOG,CONTRIBUTING}.md "$ROOT"/doc/*.md "$ROOT"/tutorials/*.markdown)

# blocks LANGUAGE: the fenced blocks in that language, each between a line of { and one of }.
blocks() {
    awk -v fence="\`\`\`$1" '$0 == fence { inside = 1; print "{"; next }
        inside && /^```/ { inside = 0; print "}" } inside' "${PAGES[@]}"
}

make_inputs() {
    cp "$FIRST" a.png
    cp "$SECOND" b.png
    cp "$FIRST" mask.png
}

test_cpp_snippets_run() {
    local build flag flags
    build=$(dirname "$XFLOW")/..
    make_inputs
    blocks cpp | grep -v '^#include' >snippets.inc
    grep -q DISFlow snippets.inc || fail 'no snippets were found'
    # The build's own .pc file names its OpenCV, which need not be where the loader looks.
    mapfile -t flags < <(pkg-config --define-variable=libdir="$build/lib" --cflags --libs "$build/xflow.pc" | xargs -n 1)
    for flag in "${flags[@]}"; do
        [[ $flag != -L* ]] || flags+=("-Wl,-rpath,${flag#-L}")
    done
    if grep -qa __asan_init "$XFLOW"; then flags+=(-fsanitize=address); fi
    c++ -x c++ "$ROOT/test/docs/snippets.cpp.in" -o snippets -I. -I"$ROOT/include" "${flags[@]}" ||
        fail 'they do not compile'
    OPENCV_OPENCL_DEVICE=disabled ./snippets >/dev/null || fail 'they do not run'
}

test_commands_run() {
    local line count=0
    make_inputs
    frames frames 3
    frames other 3
    encode -i frames/8.pgm -compression_algo raw page.tif
    tiffcp page.tif page.tif stack.tif 2>/dev/null
    frames data/clip 3
    echo other >list.txt
    cp list.txt more.txt
    # Decoders go by content, so these need only the right names.
    succeeds video frames -o clips --color-video
    mv clips/frames/flow_color.avi clip.mp4
    pgm 640 480 0 | tee rgb0.png >rgb1.png
    pgm 640 480 0 | awk 'NR == 1 { $4 = 65535 } NR > 1 { $1 += 5000 } 1' | tee depth0.png >depth1.png
    succeeds flow a.png b.png -o truth.png
    succeeds flow a.png b.png -o flow.flo

    export PATH=${XFLOW%/*}:$PATH SLURM_ARRAY_TASK_ID=0
    while IFS= read -r line; do
        rm -rf flow flows
        bash -c "${line#build/bin/}" </dev/null >log 2>&1 || fail "$line: $(<log)"
        count=$((count + 1))
    done < <(blocks sh | sed -e ':a' -e '/\\$/{N; s/\\\n//; ba' -e '}' |
        grep -E '^(build/bin/|parallel |ffmpeg .*\| )?xflow ' | grep -v -- --device)
    ((count >= 10)) || fail "only $count commands were found"
}

test_links_lead_somewhere() {
    local page link target
    for page in "${PAGES[@]}"; do
        while read -r link; do
            target=${page%/*}/${link%%#*}
            [[ $link == \#* ]] && target=$page
            [[ -e $target ]] || fail "$page links to $link"
            [[ $link == *#* ]] || continue
            sed -n 's/^#\+ //p' "$target" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' | grep -qx -- "${link#*#}" ||
                fail "$page links to $link, which is no heading"
        done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
    done
}

run_tests
