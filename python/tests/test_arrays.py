# SPDX-License-Identifier: Apache-2.0
"""Any array gives the right result, or an error that says what was given and what is expected."""

import numpy as np
import pytest
from common import SHAPE, assert_moves, assert_same, clip, frame, run_code

import xflow

A, B = frame(0), frame(1)


def unaligned(array):
    copy = np.frombuffer(bytearray(array.nbytes + 1), array.dtype, offset=1).reshape(array.shape)
    copy[...] = array
    return copy


def read_only(array):
    return np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape)


def in_records(array):
    records = np.zeros(array.shape, [("flag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def random_layout(array, rng):
    """The same values, with the axes in any order in memory, and each reversed or spread out at random."""
    order, steps = rng.permutation(array.ndim), rng.choice([1, 1, 1, -1, 2], array.ndim)
    room = np.zeros([array.shape[axis] * 2 if steps[axis] == 2 else array.shape[axis] for axis in order],
                    array.dtype)
    view = room.transpose(np.argsort(order))[tuple(slice(None, None, step) for step in steps)]
    view[...] = array
    return view


LAYOUTS = [np.asfortranarray, read_only, unaligned, in_records,
           lambda array: array.astype(array.dtype.newbyteorder()),
           lambda array: np.pad(array, [(0, 3), (2, 1)] + [(0, 0)] * (array.ndim - 2))[:-3, 2:-1]]


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int16", "float16", "float32", "float64"])
@pytest.mark.parametrize("channels", [0, 1, 3, 4])
def test_any_layout_and_order_of_colours(dtype, channels):
    frames = clip(2, colour=True)[..., [0, 1, 2, 0][:channels] or 0].astype(dtype)
    expected = xflow.flow(*frames, device="cpu")
    assert_moves(expected)
    for layout in LAYOUTS:
        assert_same(xflow.flow(*map(layout, frames), device="cpu"), expected)
    rgb = frames[..., [2, 1, 0, 3][:channels]] if channels > 1 else frames
    rng = np.random.default_rng(channels)
    for _ in range(25):
        assert_same(xflow.flow(*random_layout(frames, rng), device="cpu"), expected)
        assert_same(xflow.flow_sequence(random_layout(rgb, rng), device="cpu", order="rgb")[0], expected)


def test_the_order_of_colours_matters():
    frames = clip(2, colour=True)
    assert not np.array_equal(xflow.flow(*frames), xflow.flow(*frames, order="rgb"))


def test_broadcast_bool_and_missing_pixels():
    assert_same(xflow.flow_batch(np.broadcast_to(A, (3, *SHAPE)), [B] * 3), [xflow.flow(A, B)] * 3)
    assert_same(xflow.flow(np.broadcast_to(A[..., None], (*SHAPE, 3)), B), xflow.flow(A, B))
    assert_same(xflow.flow(A > 128, B > 128), xflow.flow(*np.where([A > 128, B > 128], 255, 0).astype("u1")))
    holed = A.astype(np.float32)
    holed[9, 9] = np.nan
    flow = xflow.flow(holed, B.astype(np.float32))
    assert np.isfinite(flow).all()
    assert_moves(flow)


COLOUR = frame(0, colour=True)


@pytest.mark.parametrize("call, error, words", [
    (lambda: xflow.flow(None, B), TypeError, "a is None.*reading"),
    (lambda: xflow.flow(A, "b.png"), TypeError, "b is 'b.png'.*array"),
    (lambda: xflow.flow(A.astype(np.int64), B), TypeError, "a has dtype int64.*uint8"),
    (lambda: xflow.flow(A, B.astype(np.complex64)), TypeError, "b has dtype complex64"),
    (lambda: xflow.flow(A[0], B[0]), ValueError, r"a has shape \(96,\).*\(H, W\)"),
    (lambda: xflow.flow(COLOUR[..., :2], B), ValueError, r"\(72, 96, 2\).*1, 3 or 4 channels"),
    (lambda: xflow.flow(COLOUR.transpose(2, 0, 1), B), ValueError, r"\(3, 72, 96\).*channels-first"),
    (lambda: xflow.flow(COLOUR[None], B), ValueError, "flow_batch"),
    (lambda: xflow.flow(A[:0], B[:0]), ValueError, "a has 0 rows"),
    (lambda: xflow.flow(A, B[1:]), ValueError, r"\(72, 96\).*\(71, 96\)"),
    (lambda: xflow.flow(A, B, guess=np.zeros((2, *SHAPE))), ValueError, "guess.*channels-first"),
    (lambda: xflow.flow(A, B, order="RGB"), ValueError, "'RGB'.*'bgr' or 'rgb'"),
    (lambda: xflow.flow_batch(COLOUR, COLOUR), ValueError, "one colour image"),
    (lambda: xflow.flow_batch([A, A], [B]), ValueError, "a has 2 frames but b has 1"),
    (lambda: xflow.flow_batch([A, None], [B, B]), TypeError, r"a\[1\] is None"),
    (lambda: xflow.flow_sequence(clip(2, colour=True).transpose(0, 3, 1, 2)), ValueError, "channels-first"),
    (lambda: xflow.flow_sequence(iter([A, B])), TypeError, "frames is a list_iterator"),
    (lambda: xflow.flow_sequence([A, B], 0), ValueError, "gap is 0.*at least 1"),
    (lambda: xflow.stream([A, B], 1.5), TypeError, "gap is 1.5"),
])
def test_errors_name_what_was_given(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_a_huge_frame_is_refused_before_it_is_copied():
    output = run_code("""
        import resource, numpy as np, xflow
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        huge = np.broadcast_to(np.float16(0), (20000, 20000, 3))
        xflow.flow(huge, huge, device="cpu")
        """, status=1, OPENBLAS_NUM_THREADS="1")
    assert "ValueError: a has 20000 rows and 20000 columns" in output
