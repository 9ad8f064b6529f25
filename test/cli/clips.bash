# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# What the tests of `xflow video` and `xflow denseflow` share. Source it after helpers.bash.

# pgm WIDTH HEIGHT SHIFT: a smooth texture, moved right by SHIFT pixels.
pgm() {
    awk -v w="$1" -v h="$2" -v shift="$3" 'BEGIN {
        print "P2", w, h, 255
        for (y = 0; y < h; y++)
            for (x = -shift; x < w - shift; x++)
                print int(128 + 50 * sin(x / 4 + y / 9) + 40 * sin(y / 3 - x / 11) + 20 * sin(x / 2.3))
    }'
}

# frames FOLDER COUNT: 48x32 frames named from 8.pgm up, each a pixel right of the last.
frames() {
    local i
    mkdir -p "$1"
    for ((i = 0; i < $2; i++)); do
        pgm 48 32 "$i" >"$1/$((i + 8)).pgm"
    done
}

# deep_frames FOLDER: two 48x32 frames of 12-bit values in 16-bit files, two pixels apart.
deep_frames() {
    local i
    mkdir -p "$1"
    for i in 0 2; do
        pgm 48 32 "$i" | awk 'NR == 1 { print "P2 48 32 65535" } NR > 1 { print $1 * 16 }' >"$1/$i.pgm"
    done
}

# holds FOLDER NAME...: it has these names and no others, hidden ones included.
holds() {
    local found
    found=$(find "$1" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort | paste -sd ' ')
    [[ $found == "${*:2}" ]] || fail "$1 holds: $found"
}

absent() { [[ ! -e $1 ]] || fail "$1 should not exist"; }
same_tree() { diff -r "$1" "$2" || fail "$1 and $2 differ"; }

# no_partial_files FOLDER REFERENCE: every file under a final name is the reference's.
no_partial_files() {
    local file
    while read -r file; do
        same "$1/$file" "$2/$file"
    done < <(find "$1" -type f ! -name '*.part' -printf '%P\n')
}

# killed_at FILE ARGUMENT...: runs xflow, and sends it SIGKILL once FILE exists.
killed_at() {
    local file=$1 pid status=0
    shift
    "$XFLOW" "$@" 2>/dev/null &
    pid=$!
    while [[ ! -e $file ]] && kill -0 "$pid" 2>/dev/null; do :; done
    {
        kill -KILL "$pid"
        wait "$pid" || status=$?
    } 2>/dev/null
    ((status == 137)) || fail "xflow $* gave status $status before the kill"
}

# disk_fills_at KIB ARGUMENT...: xflow fails when no file can grow past this size.
disk_fills_at() {
    (
        ulimit -f "$1"
        exits 1 "${@:2}"
        says 'File too large'
    ) || exit 1
}
