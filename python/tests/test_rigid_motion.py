# SPDX-License-Identifier: Apache-2.0
"""The camera's motion from scene flow, and the warnings on its inputs."""

import numpy as np
import pytest

import xflow

CAMERA = [[100, 0, 47.5], [0, 100, 31.5], [0, 0, 1]]


def test_pose_is_the_inverse_of_the_scenes_motion():
    depth = np.full((64, 96), 2, np.float32)
    motion = np.full((64, 96, 3), [-0.04, 0, 0], np.float32)
    motion[20:40, 30:60] = 0
    a = np.random.default_rng(0).integers(256, size=(64, 96), dtype=np.uint8)
    b = np.roll(a, -2, axis=1)
    b[20:40, 30:60] = a[20:40, 30:60]
    found = xflow.PDSceneFlow(CAMERA).rigid_motion(a, depth, b, depth, motion)
    assert np.allclose(found.pose, np.eye(4) + 0.04 * np.eye(4, k=3), atol=1e-6)
    assert np.allclose(found.pose @ found.matrix, np.eye(4))
    assert found.inlier_share == pytest.approx(1 - 600 / depth.size, abs=0.04)
    assert found.moving.dtype == bool and found.moving[22:38, 32:58].all() and found.moving.sum() <= 600
    with pytest.raises(ValueError, match="depth1"):
        xflow.PDSceneFlow(CAMERA).rigid_motion(a, depth, b.T, depth.T, motion)


def test_holes_marked_with_65535_draw_a_warning_until_max_depth_hides_them(recwarn):
    image = np.random.default_rng(0).integers(256, size=(64, 96), dtype=np.uint8)
    depth = np.full((64, 96), 2000, np.uint16)
    depth[5] = 65535
    motion, _ = xflow.PDSceneFlow(CAMERA, device="cpu", max_depth=10).calc(image, depth, image, depth)
    assert np.array_equal(np.isnan(motion[..., 0]), depth == 65535) and not recwarn
    with pytest.warns(RuntimeWarning, match="max_depth"):
        xflow.PDSceneFlow(CAMERA, device="cpu").calc_next(image, depth)
