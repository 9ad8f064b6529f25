# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Sourced by each script here, which is run as `bash SCRIPT PATH_TO_XFLOW`, defines functions named test_*,
# and ends with run_tests. Each test runs in an empty folder of its own, and stops at its first failure.

set -u
export LC_ALL=C
XFLOW=$(realpath "${1:?give the path to xflow}")
SAMPLES=$(realpath "${XFLOW_SAMPLES:?set it to the samples/data folder of OpenCV}")
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
export FIRST=$SAMPLES/rubberwhale1.png SECOND=$SAMPLES/rubberwhale2.png

fail() {
    echo "    $*"
    exit 1
}

# exits STATUS ARGUMENT...: runs xflow, keeping what it prints for `prints` and `says`.
exits() {
    local expected=$1 status=0
    shift
    "$XFLOW" "$@" >"$WORK/stdout" 2>"$WORK/stderr" || status=$?
    ((status == expected)) || fail "xflow $* gave status $status, not $expected: $(<"$WORK/stderr")"
}

succeeds() { exits 0 "$@"; }
output() { cat "$WORK/stdout"; }
prints() { grep -qF -- "$1" "$WORK/stdout" || fail "no '$1' in the output: $(output)"; }
says() { grep -qF -- "$1" "$WORK/stderr" || fail "no '$1' in the message: $(<"$WORK/stderr")"; }
never_says() { ! grep -qF -- "$1" "$WORK/stderr" || fail "'$1' is in the message: $(<"$WORK/stderr")"; }
same() { cmp -s "$1" "$2" || fail "$1 and $2 differ"; }
differ() { [[ -n $(cmp "$1" "$2") ]] || fail "$1 and $2 should differ"; }

snapshot() { find . -type f -exec cksum {} + | sort; }

# refuses STATUS TEXT ARGUMENT...: xflow says one line that has TEXT, prints nothing and changes no file.
refuses() {
    local status=$1 text=$2 before
    shift 2
    before=$(snapshot)
    exits "$status" "$@"
    says "$text"
    (($(wc -l <"$WORK/stderr") == 1)) || fail "xflow $* said more than one line: $(<"$WORK/stderr")"
    [[ ! -s $WORK/stdout ]] || fail "xflow $* printed: $(output)"
    [[ $(snapshot) == "$before" ]] || fail "xflow $* changed files"
}

# epe_below LIMIT ESTIMATE TRUTH
epe_below() {
    succeeds eval "$2" "$3"
    output | awk -v limit="$1" '$1 == "EPE" { ok = $2 < limit } END { exit !ok }' ||
        fail "$2 is not within $1 px of $3: $(output)"
}

# Little-endian floats, as escapes for printf %b.
declare -A FLOAT=([0]='\0\0\0\0' [2]='\0\0\0\x40' [-2]='\0\0\0\xc0' [3]='\0\0\x40\x40' [4]='\0\0\x80\x40'
    [1]='\0\0\x80\x3f' [1024]='\0\0\x80\x44' [nan]='\0\0\xc0\x7f')

# flo_header WIDTH HEIGHT, both under 256.
flo_header() { printf 'PIEH%b' "$(printf '\\x%02x\\0\\0\\0' "$1" "$2")"; }

# flo WIDTH HEIGHT U V [U V]...: a .flo file that repeats these vectors. Components are keys of FLOAT.
flo() {
    local count=$(($1 * $2 * 2)) components=("${@:3}") i
    flo_header "$1" "$2"
    for ((i = 0; i < count; i++)); do
        printf '%b' "${FLOAT[${components[i % ${#components[@]}]}]}"
    done
}

run_tests() {
    local name passed=0 failed=0
    for name in $(compgen -A function test_); do
        mkdir "$WORK/$name"
        if (cd "$WORK/$name" && "$name"); then
            passed=$((passed + 1))
        else
            echo "FAILED: $name"
            failed=$((failed + 1))
        fi
    done
    echo "$passed passed, $failed failed"
    ((failed == 0))
}
