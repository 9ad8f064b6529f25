#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds xflow and computes the flow of OpenCV's RubberWhale pair.
# Usage: scripts/demo.sh [OPTION of xflow flow]...
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"
source "$root/scripts/lib/opencv-source.sh"

need_compiler
need_opencv
need_opencl_runtime
need_opencv_source
need_decoders

say "Building in $build_dir"
configure_standalone "$build_dir"
build_standalone --target xflow

out=$build_dir/demo
mkdir -p "$out"
"$build_dir/bin/xflow" flow "$XFLOW_SAMPLES/rubberwhale1.png" "$XFLOW_SAMPLES/rubberwhale2.png" \
    -o "$out/rubberwhale.flo" --color "$out/rubberwhale.png" "$@"

cat <<END

Flow:     $out/rubberwhale.flo
Picture:  $out/rubberwhale.png
Program:  $build_dir/bin/xflow
END
