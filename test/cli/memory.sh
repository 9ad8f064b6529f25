#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# What xflow asks of memory, given lying headers and long videos.

# shellcheck source-path=SCRIPTDIR source=helpers.bash
source "$(dirname "$0")/helpers.bash"
# shellcheck source-path=SCRIPTDIR source=clips.bash
source "$(dirname "$0")/clips.bash"

# Sanitizers reserve terabytes of addresses, and hold on to freed memory.
if grep -qaE '__(a|t)san_init' "$XFLOW"; then
    echo '0 passed, 0 failed, 3 skipped'
    exit
fi

# claim SIDE: headers with no data, for SIDE x SIDE pixels, where SIDE is under 65536.
claim() {
    local high low
    printf -v high '\\x%02x' $(($1 / 256))
    printf -v low '\\x%02x' $(($1 % 256))
    printf 'PIEH%b' "$low$high\\0\\0$low$high\\0\\0" >claim.flo
    printf 'PF\n%d %d\n-1\n' "$1" "$1" >claim.pfm
    printf '\x93NUMPY\1\0\x50\0%-80s' "{'descr': '<f4', 'fortran_order': False, 'shape': ($1, $1, 2)}" >claim.npy
    printf '\x89PNG\r\n\x1a\n\0\0\0\rIHDR%b\x10\2\0\0\0....\0\0\0\0IEND\xae\x42\x60\x82' \
        "\\0\\0$high$low\\0\\0$high$low" >claim.png
}

test_lying_headers_are_refused_at_once_within_1_GB() {
    local format
    # A threaded BLAS, which OpenCV may load, reserves addresses for each core.
    export OPENBLAS_NUM_THREADS=1
    ulimit -v 1000000 -t 5
    claim 60000
    (($(wc -c <claim.flo) == 12)) || fail "claim.flo should have 12 bytes"
    for format in flo pfm npy png; do
        refuses 1 "'claim.$format': the size is 60000x60000" convert "claim.$format" out.flo
    done
    # A size that a file may have, so only its length gives this one away.
    claim 25000
    for format in flo pfm npy; do
        refuses 1 "'claim.$format': the file is truncated: its header promises" convert "claim.$format" out.flo
    done
    refuses 1 "'claim.png': the file is too short to hold 25000x25000" convert claim.png out.flo
}

test_frames_past_the_limit_are_refused_before_they_are_allocated() {
    export OPENBLAS_NUM_THREADS=1
    mkdir in
    printf 'P6\n30000 30000\n255\n' | tee in/0.ppm >in/1.ppm
    printf 'P6\n40000 40000\n255\n' >larger.ppm
    printf 'YUV4MPEG2 W40000 H6000 F25:1 C444\nFRAME\n' >wide.y4m
    printf 'YUV4MPEG2 W30000 H30000 F25:1 C444\nFRAME\n' >large.y4m
    ulimit -v 1000000 -t 5
    refuses 1 'the size is 30000x30000, but the limit is' flow in/0.ppm in/1.ppm -o out.flo --backend cpu
    refuses 1 'the limit is 32768 pixels a side' flow larger.ppm larger.ppm -o out.flo --backend cpu
    exits 1 video in wide.y4m large.y4m -o out --backend cpu --threads 1
    says "'in/0.ppm': the size is 30000x30000"
    says "'wide.y4m' failed: the size is 40000x6000"
    says "too large; FFmpeg says: Picture size 30000x30000"
}

# peak_kib FRAMES: the most memory that xflow video holds, for that many frames of 160x120.
peak_kib() {
    mkdir "in$1"
    python3 - "$1" "$XFLOW" <<'END'
import os, resource, subprocess, sys
count, xflow = sys.argv[1:]
for i in range(int(count)):
    os.link(f"{i % 2}.pgm", f"in{count}/{i}.pgm")
subprocess.run([xflow, "video", f"in{count}", "-o", "out", "--backend", "cpu", "--threads", "2"], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
END
}

# Keeping each frame would add 17 MB, and each flow 135.
test_video_memory_does_not_grow_with_its_length() {
    local short long
    pgm 160 120 0 >0.pgm
    pgm 160 120 1 >1.pgm
    short=$(peak_kib 100 2>log) || fail "$(<log)"
    long=$(peak_kib 1000 2>log) || fail "$(<log)"
    ((long - short < 8000)) || fail "100 frames took $short KiB, and 1000 took $long"
}

run_tests
