#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# The Windows program, under Wine, on names that no one code page holds.
source "$(dirname "$0")/../cli/helpers.bash"

export LC_ALL=C.UTF-8 WINDOWS_PROGRAM=$XFLOW
XFLOW=$WORK/xflow
# shellcheck disable=SC2016 # The new script expands these.
printf '%s\n' '#!/bin/sh' 'exec wine "$WINDOWS_PROGRAM" "$@"' >"$XFLOW"
chmod +x "$XFLOW"

test_flow() {
    cp "$FIRST" первый.png
    cp "$SECOND" 第二.png
    succeeds flow первый.png 第二.png -o 流れ.flo --color χρώμα.png
    succeeds flow "$FIRST" "$SECOND" -o plain.flo --color plain.png
    same 流れ.flo plain.flo
    same χρώμα.png plain.png
    succeeds eval 流れ.flo plain.flo
    refuses 2 'also an input' flow первый.png 第二.png -o plain.flo --color первый.png
}

test_video() {
    mkdir кадры
    cp "$FIRST" кадры/一1.png
    cp "$SECOND" кадры/一2.png
    succeeds video кадры -o 出力
    (($(find 出力 -name '*.flo' | wc -l) == 1)) || fail "no flow in: $(find . -type f)"
    succeeds video кадры -o 出力
    echo кадры >λίστα.txt
    succeeds denseflow λίστα.txt -s=1 -a=dis -o=έξοδος
    [[ -e έξοδος/кадры/flow_x_00000.jpg && -e έξοδος/.done/кадры ]] || fail "it wrote: $(find . -type f)"
}

run_tests
