# SPDX-License-Identifier: Apache-2.0
"""Corners, tracking and the camera's motion."""

import numpy as np
import pytest
from common import SHAPE, SHIFT, assert_same, frame

import xflow

A, B = frame(0), frame(1)


def test_corners_and_track_agree_with_cv2(device):
    cv2 = pytest.importorskip("cv2")
    points = xflow.corners(A, 30, 0.01, 6, device=device)
    assert_same(points, cv2.goodFeaturesToTrack(A, 30, 0.01, 6)[:, 0])
    ends, status, error = cv2.calcOpticalFlowPyrLK(A, B, points, None)
    ours = xflow.track(A, B, points[:, None], device)
    assert_same(ours.found, status[:, 0] == 1)
    assert np.allclose(ours.points, ends, atol=0.01) and np.allclose(ours.error, error[:, 0], atol=0.01)
    expected = cv2.calcOpticalFlowFarneback(A, B, None, 0.5, 3, 15, 3, 5, 1.2, 0)
    assert np.allclose(xflow.flow(A, B, "farneback", "fast", device), expected, atol=0.01)


def test_masks_guesses_and_no_points():
    mask = np.zeros(SHAPE, bool)
    mask[:, 60:] = True
    assert xflow.corners(A, mask=mask, use_harris_detector=True)[:, 0].min() >= 60
    assert_same(xflow.track(A, B, [[40, 30]], guess=[[45, 31]], max_count=0).points, np.float32([[45, 31]]))
    assert_same(xflow.track(A, B, [[40, 30]], max_count=0).points, np.float32([[40, 30]]))
    assert xflow.track(A, B, [[np.nan, 3], [40, 30]]).found.tolist() == [False, True]
    nothing = xflow.corners(np.zeros(SHAPE))
    assert_same(nothing, np.empty((0, 2), np.float32))
    assert [part.shape for part in xflow.track(A, B, nothing)] == [(0, 2), (0,), (0,)]
    with pytest.raises(ValueError, match=r"points has shape \(2, 3\)"):
        xflow.track(A, B, np.zeros((2, 3)))
    with pytest.raises(ValueError, match="guess has 1 points"):
        xflow.track(A, B, np.zeros((2, 2)), guess=[[1, 2]])
    with pytest.raises(ValueError, match="max_corners is -1"):
        xflow.corners(A, -1)


def test_a_tracker_keeps_its_ids(device):
    tracker = xflow.PointTracker(device, max_points=20)
    first = tracker.track(A)
    assert_same(first.ids, np.arange(20, dtype=np.int32))
    for index in (1, 2, 3):
        points, ids = tracker.track(frame(index))
    old = ids < 20
    assert old.sum() > 10 and len(ids) == 20
    assert np.median(abs(points[old] - first.points[ids[old]] - 3 * np.array(SHIFT))) < 0.05
    assert (tracker.last_device == "cpu") == (device == "cpu")
    tracker.clear()
    assert tracker.track(np.zeros((9, 9))).ids.shape == (0,)


def test_global_and_camera_motion():
    flow = xflow.flow(A, B, preset="medium", device="cpu")
    shift = [[1, 0, SHIFT[0]], [0, 1, SHIFT[1]], [0, 0, 1]]
    motion = xflow.global_motion(flow, "similarity")
    assert np.allclose(motion.matrix, shift, atol=0.05) and motion.inlier_share > 0.9
    assert xflow.global_motion(flow, mask=np.zeros(SHAPE, bool)).inlier_share == 0
    with pytest.raises(ValueError, match="'rigid'.*homography"):
        xflow.global_motion(flow, "rigid")

    stream = xflow.FlowStream(xflow.DISFlow("medium", "cpu"))
    stream.set_products(forward=False, camera=True)
    stream.push(A)
    stream.push(B)
    camera = stream.pop_products(wait=True).camera
    assert_same(camera.matrix, xflow.camera_motion(A, B, flow).matrix)
    assert np.allclose(camera.matrix, shift, atol=0.1) and not camera.is_cut
