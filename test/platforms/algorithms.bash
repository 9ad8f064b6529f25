# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash disable=SC2034
# What the suites here share. Source it after test/cli/helpers.bash.

FLOW_PRESETS=(dis:{ultrafast,fast,medium,best} tvl1:{default,classic,denseflow} hs:{default,classic})
SCENE_PRESETS=(default classic)

# The samples have no RGB-D frames, so the RubberWhale pair is painted on a wall 2.056 m away.
{
    printf 'P5\n584 388\n65535\n'
    head -c $((584 * 388 * 2)) /dev/zero | tr '\0' '\010'
} >"$WORK/wall.pgm"
WALL=("$FIRST" "$WORK/wall.pgm" "$SECOND" "$WORK/wall.pgm" --intrinsics '525,525,292,194' --depth-scale 1000)
