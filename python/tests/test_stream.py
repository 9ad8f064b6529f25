# SPDX-License-Identifier: Apache-2.0
"""A FlowStream's products and its restart, and what `stream` refuses."""

import numpy as np
import pytest
from common import clip

import xflow


def test_products_and_restart(device):
    frames, method = clip(2), xflow.DISFlow(device=device)
    forward, backward = method.calc_bidirectional(*frames)
    stream = xflow.FlowStream(method)
    stream.push(frames[0][:20])
    with pytest.raises(ValueError, match="set_products"):
        stream.set_products(backward=True)
    stream.restart()
    stream.set_products(forward=False, backward=True, occlusions=True, motion=True)
    for frame in frames:
        stream.push(frame)
    products = stream.pop_products(wait=True)
    assert products.forward is None and np.array_equal(products.backward, backward)
    assert np.mean(products.occlusions != xflow.find_occlusions(forward, backward)[0]) < 0.002
    assert products.motion == pytest.approx(xflow.measure_motion(forward), rel=1e-4)
    assert stream.pop_products(wait=True) is None


def test_one_image_or_a_name_is_not_a_video():
    with pytest.raises(ValueError, match="one colour image"):
        xflow.stream(np.zeros((40, 50, 4), np.uint8))
    with pytest.raises(TypeError, match="decode the video"):
        xflow.stream("clip.mp4")
    with pytest.raises(TypeError, match="xflow.stream"):
        xflow.flow_sequence(iter(clip(2)))
