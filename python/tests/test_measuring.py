# SPDX-License-Identifier: Apache-2.0
"""Masks, a reference frame, and the tools for measuring."""

import numpy as np
import pytest

import xflow
from common import SHAPE, SHIFT, assert_moves, assert_same, clip, frame

VALID = np.ones(SHAPE, bool)
VALID[20:45, 30:60] = False


def hidden(image, value=0):
    """A masked array that has `value` under its mask."""
    mask = np.broadcast_to(~VALID.reshape(SHAPE + (1,) * (image.ndim - 2)), image.shape)
    return np.ma.array(np.where(mask, image.dtype.type(value), image), mask=mask)


@pytest.mark.parametrize("colour", [False, True])
def test_a_masked_array_is_a_mask(device, colour):
    a, b = frame(0, colour=colour), frame(1, colour=colour)
    expected = xflow.flow(a, b, mask=VALID, device=device)
    assert_moves(expected[~VALID])
    assert_same(xflow.flow(hidden(a), hidden(b, 255), device=device), expected)
    assert_same(xflow.flow(hidden(a), b, mask1=VALID.astype(np.uint8), device=device), expected)
    assert not np.array_equal(xflow.flow(a, b, mask0=VALID, device=device), expected)


def test_every_call_takes_masks():
    frames = clip(3)
    masked = np.ma.stack([hidden(image) for image in frames])
    expected = np.stack([xflow.flow(frames[i], frames[i + 1], mask=VALID) for i in range(2)])
    for given, mask in ((masked, None), (list(masked), None), (frames, VALID)):
        assert_same(xflow.flow_sequence(given, mask=mask), expected)
        assert_same(xflow.flow_batch(given[:2], given[1:], mask=mask), expected)
        assert_same(list(xflow.stream(given, mask=mask)), expected)
        assert_same(xflow.DISFlow().calc_bidirectional(given[1], given[0], mask=mask)[1], expected[0])
    assert_same(xflow.DISFlow().calc_pairs(masked[:2], masked[1:]), expected)


def test_a_mask_is_never_dropped():
    with pytest.raises(TypeError, match="masked values"):
        xflow.DISFlow().calc_next(hidden(frame(0)))
    with pytest.raises(ValueError, match="takes no mask"):
        xflow.flow(hidden(frame(0)), frame(1), method="farneback")
    with pytest.raises(ValueError, match=r"mask1 has shape \(72, 95\)"):
        xflow.flow(frame(0), frame(1), mask1=VALID[:, 1:])
    assert xflow.measure_motion(hidden(np.ones((*SHAPE, 2), np.float32))).valid_pixels == VALID.sum()


@pytest.mark.parametrize("b, mask", [(frame(1), np.zeros(SHAPE, bool)), (np.full(SHAPE, np.nan), None)])
def test_an_empty_frame_draws_a_warning(b, mask):
    with pytest.warns(RuntimeWarning, match="b has no valid pixel"):
        assert not xflow.flow(frame(0), b, mask1=mask).any()


def test_a_stream_from_a_reference():
    flows = list(xflow.stream(clip(8), reference=frame(0), preset="precise"))
    assert len(flows) == 8
    for index, flow in enumerate(flows):
        assert_moves(flow, np.multiply(SHIFT, index), 0.01)


def test_warp_keeps_labels():
    labels = np.array([[0, 0, 7, 7]], np.int32)
    flow = np.full((1, 4, 2), (0.6, 0), np.float32)
    assert xflow.warp(labels, flow, "nearest", "constant", -1).tolist() == [[0, 7, 7, -1]]
    with pytest.raises(ValueError, match="'cubic' or 'lanczos'"):
        xflow.warp(labels, flow, "bicubic")


def test_algebra_and_derivatives():
    y, x = np.mgrid[-20:20, -30:30]
    flow = np.dstack([0.02 * x - 0.05 * y, 0.05 * x + 0.01 * y])
    assert np.allclose(xflow.divergence(flow), 0.03) and np.allclose(xflow.curl(flow, 3), 0.1)
    assert np.allclose(xflow.strain(flow), (0.02, 0.01, 0), atol=1e-6)
    assert np.allclose(xflow.strain(flow, measure="green")[..., 0], 0.02 + (0.02**2 + 0.05**2) / 2)
    assert np.abs(xflow.compose_flow(flow, xflow.invert_flow(flow))[5:-5, 5:-5]).max() < 1e-4
    assert np.allclose(xflow.resize_flow(np.ones((4, 6, 2)), (2, 12)), np.full((2, 12, 2), (2, 0.5)))


def test_plots_have_room_for_their_keys():
    flow = xflow.flow(frame(0), frame(1))
    keyed = xflow.flow_to_color(flow, key=True, order="rgb")
    assert keyed.shape[1] > SHAPE[1]
    assert_same(keyed[:SHAPE[0], :SHAPE[1], ::-1], xflow.flow_to_color(flow))
    arrows = xflow.flow_to_arrows(flow, frame(0), spacing=12)
    assert arrows.shape[0] > SHAPE[0] and np.any(arrows[..., 0] > arrows[..., 2] + 60.0)
