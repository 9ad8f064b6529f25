#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Prints the speed, accuracy and memory tables, as Markdown, from one run of opencv_perf_xflow.
# Usage: scripts/tables.sh [--stages] [DATA_FOLDER] [GTEST_OPTION]...
#        scripts/tables.sh --update [SAVED_RUN]...   Puts their tables in doc/benchmark-tables.md, and redraws the plots.
#        scripts/tables.sh --test                    Tests the code behind --update.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"

case ${1:-} in
--update)
    need_matplotlib
    page=$root/doc/benchmark-tables.md
    (($# == 1)) || "$python" "$root/scripts/lib/tables.py" "$page" "${@:2}"
    "$python" "$root/scripts/lib/headline.py" "$page" "$root/doc/speed-ups.svg" "$root/doc/benchmarks.md" "$root/README.md"
    exec "$python" "$root/scripts/lib/plot.py" "$page" "$root/doc/error-against-time.svg"
    ;;
--test)
    need_matplotlib
    exec "$python" "$root/scripts/lib/test_tables.py"
    ;;
esac

options=()
for argument; do
    case $argument in
    --stages) export OPENCV_XFLOW_PROFILE=1 ;;
    --gtest_* | --perf_*) options+=("$argument") ;;
    -*) die "unknown option '$argument'; usage: tables.sh [--stages] [DATA_FOLDER] [GTEST_OPTION]..." \
        "| --update [SAVED_RUN]... | --test" ;;
    *)
        [[ -d $argument ]] || die "'$argument' is not a folder"
        export XFLOW_DATA=$argument
        ;;
    esac
done
[[ -n ${XFLOW_DATA:-} ]] || say "No data folder was named, so there will be no accuracy tables"

{
    need_compiler
    need_opencv
    [[ -n ${OpenCV_DIR:-} ]] || need libopencv-contrib-dev
    need_opencv_source
    configure_standalone "$build_dir" -DXFLOW_OPENCV_SOURCE="$opencv_source"
    build_standalone --target opencv_perf_xflow
} >&2

# The run's progress goes to standard error, and the tables that end it to standard output.
"$build_dir/bin/opencv_perf_xflow" "${options[@]}" |
    awk '/^### / { tables = 1 } tables { print; next } { print > "/dev/stderr"; fflush("/dev/stderr") }'
