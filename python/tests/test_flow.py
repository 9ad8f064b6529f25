# SPDX-License-Identifier: Apache-2.0
"""The dense flow calls."""

import itertools
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from common import SHAPE, SHIFT, assert_moves, assert_same, clip, frame

import xflow

A, B = frame(0), frame(1)
PRESETS = [(method, preset) for method, presets in xflow.methods().items() for preset in presets]


@pytest.mark.parametrize("method, preset", PRESETS)
def test_each_preset_finds_the_motion(method, preset):
    flow = xflow.flow(A, B, method, preset, "cpu")
    assert flow.shape == SHAPE + (2,) and flow.flags.writeable and flow.flags.c_contiguous
    assert_moves(flow, tolerance=1 if (method, preset) == ("hs", "classic") else 0.25)


def test_every_call_gives_the_bits_of_calc(device):
    frames, method = clip(5), xflow.DISFlow(device=device)
    assert method.last_device is None
    expected = np.stack([method.calc(a, b) for a, b in zip(frames, frames[1:])])
    assert method.last_device == device
    assert_moves(expected)
    assert_same(xflow.flow(frames[0], frames[1], device=device), expected[0])
    assert_same(xflow.flow_batch(frames[:-1], list(frames[1:]), device=device), expected)
    assert_same(xflow.flow_sequence(frames, device=device), expected)
    assert_same(xflow.flow_sequence(frames, device=device, use_initial_flow=True), expected)
    assert_same(list(xflow.stream(iter(frames), device=device)), expected)
    assert method.calc_next(frames[0]) is None
    assert_same([method.calc_next(image) for image in frames[1:]], expected)
    assert_same(method.calc_bidirectional(A, B), [expected[0], method.calc(B, A)])


def test_large_results_are_not_overwritten(device):
    frames = clip(4, shape=(160, 256))
    kept = [xflow.flow(*frames[:2], device=device), xflow.flow_sequence(frames, device=device)]
    copies = [flow.copy() for flow in kept]
    assert_moves(xflow.flow(frames[1], frames[0], device=device), np.negative(SHIFT))
    assert_moves(xflow.flow_sequence(frames[::-1], device=device), np.negative(SHIFT))
    xflow.release_memory()
    for flow, copy in zip(kept, copies):
        assert_same(flow, copy)


def test_gaps_and_short_inputs():
    frames = clip(5)
    assert_moves(xflow.flow_sequence(frames, 2), np.multiply(SHIFT, 2))
    assert_same(list(xflow.stream(frames, gap=3)), xflow.flow_batch(frames[:2], frames[3:]))
    assert xflow.flow_sequence(frames, 7).shape == (0, *SHAPE, 2)
    assert xflow.flow_batch(frames[:0], frames[:0]).shape == (0, *SHAPE, 2)
    assert len(xflow.flow_batch([], [])) == 0 and not list(xflow.stream([A]))
    assert xflow.flow(A[:1, :1], B[:1, :1]).shape == (1, 1, 2)


def test_pairs_of_different_sizes():
    first, second, method = [A, A[:40]], [B, B[:40]], xflow.DISFlow()
    for flow, a, b in zip(method.calc_pairs(first, second), first, second, strict=True):
        assert_same(flow, method.calc(a, b))
    with pytest.raises(ValueError, match=r"a\[0\].*\(72, 96\).*a\[1\].*\(40, 96\)"):
        method.calc_batch(first, second)


def test_a_guess_is_used_and_left_alone():
    a, b, far = frame(0), frame(12), np.multiply(SHIFT, 12)
    guess = np.full(SHAPE + (2,), far + 0.5, np.float32)
    method = xflow.HornSchunckFlow(scales_number=1)
    cold = method.calc(a, b)
    assert np.median(np.linalg.norm(cold - far, axis=2)) > 5
    assert_moves(method.calc(a, b, guess=guess), far)
    assert (guess == far + 0.5).all() and not method.use_initial_flow
    assert_same(method.calc(a, b), cold)


def test_a_warm_start_is_the_same_in_each_call():
    frames, method = clip(4), xflow.DISFlow(use_warm_start=True)
    one_by_one = [method.calc_next(image) for image in frames][1:]
    assert not np.array_equal(one_by_one, xflow.flow_sequence(frames))
    assert_same(method.calc_sequence(frames), one_by_one)
    assert_same(list(xflow.stream(frames, use_warm_start=True)), one_by_one)


def test_a_stream_is_lazy_and_copies_its_frames():
    buffer, read = np.empty_like(A), itertools.count()

    def endless():
        for index in read:
            buffer[:] = (A, B)[index % 2]
            yield buffer

    flows = list(itertools.islice(xflow.stream(endless()), 0, 600, 2))
    assert_same(flows, [xflow.flow(A, B)] * 300)
    assert next(read) < 900


@pytest.mark.parametrize("ending, error", [(lambda: A[:9], ValueError), (lambda: 1 / 0, ZeroDivisionError)])
def test_a_stream_gives_the_flows_before_a_failure(ending, error):
    def frames():
        yield from clip(6)
        yield ending()

    flows = []
    with pytest.raises(error):
        flows.extend(xflow.stream(frames()))
    assert len(flows) == 5


def test_push_and_pop():
    stream = xflow.FlowStream(xflow.DISFlow(), max_pending=2)
    for image in clip(3):
        stream.push(image)
    with pytest.raises(ValueError, match="2 flows have not been taken"):
        stream.push(A)
    assert_same(stream.pop(wait=True), xflow.flow(A, B))
    stream.finish()
    assert stream.pop() is not None and stream.pop() is None


def test_calls_release_the_gil():
    a, b = frame(0, (300, 400)), frame(1, (300, 400))
    method, progress = xflow.TVL1Flow("classic", "cpu"), []
    calling = threading.Event()

    def work():
        calling.set()
        method.calc(a, b)
        progress.append("done")

    # With so long an interval, this thread runs again only when the other lets go of the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        worker = threading.Thread(target=work)
        worker.start()
        calling.wait()
        progress.append("ran meanwhile")
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert progress == ["ran meanwhile", "done"]


def test_python_copies_neither_frames_nor_results():
    frames = clip(3, shape=(300, 400))
    frames.flags.writeable = False
    xflow.flow(A, B, device="cpu")
    tracemalloc.start()
    try:
        flow = xflow.flow(frames[0], frames[1], device="cpu")
        assert tracemalloc.get_traced_memory()[1] < frames[0].nbytes / 4 and not flow.flags.owndata
        flows = xflow.flow_sequence(frames, device="cpu")
        assert tracemalloc.get_traced_memory()[1] < flows.nbytes + frames[0].nbytes / 4
    finally:
        tracemalloc.stop()
