# SPDX-License-Identifier: Apache-2.0
"""Scene flow, SURF and the matcher."""

import pickle

import numpy as np
import pytest
from common import SHAPE, SHIFT, assert_moves, assert_same, frame

import xflow

CAMERA = [[100, 0, 48], [0, 100, 36], [0, 0, 1]]


def test_scene_flow(device):
    method = pickle.loads(pickle.dumps(xflow.PDSceneFlow(CAMERA, "classic", device, depth_scale=5000)))
    assert method.camera_matrix.tolist() == CAMERA
    depth = np.full(SHAPE, 10000, np.uint16)
    depth[3, 4] = 0
    motion, flow = method.calc(frame(0), depth, frame(1), np.full(SHAPE, 2, np.float16))
    assert method.last_device == device
    assert np.isnan(motion[3, 4]).all()
    assert_moves(motion[5:], (SHIFT[0] / 50, SHIFT[1] / 50, 0), 0.005)
    assert_moves(flow[5:])
    assert method.calc_next(frame(0), depth) is None
    assert_same(method.calc_next(frame(1), np.full(SHAPE, 2.0))[0][5:], motion[5:])


def test_scene_flow_errors():
    image, depth = frame(0), np.ones(SHAPE)
    assert xflow.PDSceneFlow().camera_matrix is None
    with pytest.raises(ValueError, match="camera"):
        xflow.PDSceneFlow().calc(image, depth, image, depth)
    with pytest.raises(ValueError, match=r"\(4,\).*\(3, 3\)"):
        xflow.PDSceneFlow([100, 100, 48, 36])
    with pytest.raises(TypeError, match="depth1 has dtype uint8"):
        xflow.PDSceneFlow(CAMERA).calc(image, depth, image, image)


@pytest.mark.usefixtures("surf")
def test_surf_points_follow_the_motion(device):
    shape, detector = (150, 200), xflow.SURF(device)
    (before, first), (after, second) = (detector.detect_and_compute(frame(index, shape)) for index in (0, 4))
    assert detector.last_device == device
    assert before.dtype == xflow.KEYPOINT and first.shape == (len(before), 64) and len(before) > 30
    matches = xflow.NearestMatcher(cross_check=True).match(first, second)
    for axis, step in zip("xy", SHIFT):
        moved = after[axis][matches["train"]] - before[axis][matches["query"]]
        assert np.median(moved) == pytest.approx(4 * step, abs=0.1)
    assert_same(detector.compute(frame(0, shape), before[::2])[1], first[::2])


@pytest.mark.usefixtures("surf")
def test_surf_masks_and_empty_results():
    detector, left = xflow.SURF(extended=True), np.broadcast_to(np.arange(SHAPE[1]) < 48, SHAPE)
    assert detector.detect(frame(0), left)["x"].max() < 48 < detector.detect(frame(0))["x"].max()
    points, descriptors = detector.detect_and_compute(np.zeros(SHAPE, np.uint8))
    assert (points.shape, descriptors.shape) == ((0,), (0, 128))
    assert detector.compute(frame(0), points)[1].shape == (0, 128)


@pytest.mark.parametrize("norm, power", [("l1", 1), ("l2", 2)])
def test_matches_are_those_of_a_plain_search(device, norm, power):
    rng = np.random.default_rng(0)
    query, train, mask = rng.random((20, 8)), rng.random((30, 8)), rng.random((20, 30)) < 0.5
    mask[3], mask[4, 1:], mask[4, 0] = False, False, True
    distances = np.where(mask, np.linalg.norm(query[:, None] - train, power, axis=2), np.inf)
    matcher = xflow.NearestMatcher(norm, device)
    nearest, best = matcher.knn_match(query, train, 2, mask), np.sort(distances)[:, :2]
    assert matcher.last_device == device
    assert nearest["distance"] == pytest.approx(best, rel=1e-5)
    assert (nearest["train"] == np.where(np.isfinite(best), np.argsort(distances)[:, :2], -1)).all()
    assert_same(matcher.match(query, train, mask), np.delete(nearest[:, 0], 3))
    radius = float(np.median(best))
    near = matcher.radius_match(query, train, radius, mask)
    assert sorted(zip(near["query"], near["train"])) == list(zip(*np.nonzero(distances <= radius)))


def test_matching_nothing():
    matcher, rows = xflow.NearestMatcher(), np.ones((3, 4))
    assert len(matcher.match(rows[:0], rows)) == len(matcher.radius_match(rows, rows[:0], 1)) == 0
    assert (matcher.knn_match(rows, rows[:0])["train"] == np.full((3, 2), -1)).all()
    with pytest.raises(ValueError, match="length 4 but train of 2"):
        matcher.match(rows, rows[:, :2])
