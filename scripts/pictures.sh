#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Builds xflow, and redraws the pictures of the manual from scenes that are drawn for the purpose.
set -euo pipefail
source "$(dirname "$0")/lib/common.sh"

need_compiler
need_opencv
need_matplotlib
need ffmpeg:ffmpeg
configure_standalone "$build_dir"
build_standalone --target xflow xflow_samples
"$python" "$root/scripts/lib/pictures.py" "$build_dir/bin/xflow" "$root/doc/pictures"
"$python" "$root/scripts/lib/tutorial_pictures.py" "$build_dir/bin/xflow" "$root/tutorials/images" \
    "$build_dir/tutorials"
