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

# The backends that there are to test.
backends() {
    echo cpu
    if "$XFLOW" devices 2>/dev/null | grep -qE '^ *0'; then echo opencl; fi
}

encode() { ffmpeg -v error -nostdin "$@" || fail "ffmpeg $* failed"; }

# sample FILE [OPTION]...: 60 frames in three seconds, with a key frame each second.
sample() { encode -f lavfi -i testsrc2=s=160x120:r=20:d=3 "${@:2}" -g 20 "$1"; }

# overwrite FILE OFFSET, with standard input.
overwrite() { dd of="$1" bs=1 seek="$2" conv=notrunc status=none; }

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

# started_until FILE ARGUMENT...: starts xflow, sets pid, and returns once FILE exists.
started_until() {
    # A script's background jobs would otherwise ignore SIGINT.
    env --default-signal=INT "$XFLOW" "${@:2}" 2>/dev/null &
    pid=$!
    while [[ ! -e $1 ]] && kill -0 "$pid" 2>/dev/null; do :; done
}

# signalled_at SIGNAL FILE ARGUMENT...: runs xflow, which must end by the signal that it gets once FILE exists.
signalled_at() {
    local pid status=0
    started_until "${@:2}"
    {
        kill -"$1" "$pid"
        wait "$pid" || status=$?
    } 2>/dev/null
    ((status == 128 + $(kill -l "$1"))) || fail "xflow ${*:3} gave status $status, not that of SIG$1"
}

killed_at() { signalled_at KILL "$@"; }

# disk_fills_at KIB ARGUMENT...: xflow fails when no file can grow past this size.
disk_fills_at() {
    (
        ulimit -f "$1"
        exits 1 "${@:2}"
        says 'File too large'
    ) || exit 1
}
