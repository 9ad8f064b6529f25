#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# Runs scripts/test.sh on PoCL with 256 work-items a group, as many GPUs have.
# Usage: scripts/test-small-groups.sh [OPTION]...
set -euo pipefail
export POCL_MAX_WORK_GROUP_SIZE=256 OPENCV_OPENCL_DEVICE='Portable Computing Language:CPU:'
exec "$(dirname "$0")/test.sh" "$@"
