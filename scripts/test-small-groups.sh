#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Runs scripts/test.sh on PoCL with 256 work-items a group, the least that xflow accepts.
# Usage: scripts/test-small-groups.sh [GTEST_OPTION]...
set -euo pipefail
export POCL_MAX_WORK_GROUP_SIZE=256 OPENCV_OPENCL_DEVICE='Portable Computing Language:CPU:'
exec "$(dirname "$0")/test.sh" "$@"
