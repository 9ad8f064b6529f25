# SPDX-License-Identifier: Apache-2.0
"""The calls that all dense optical flow methods share."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._algorithm import ImageAlgorithm, Setting
from ._arrays import Array, Flow, Frames, Order


def _is_masked(frames: Frames) -> bool:
    return any(map(_arrays.has_masked_values, frames if isinstance(frames, (list, tuple)) else [frames]))


def _stacks(frames: Frames, name: str) -> list[Array]:
    if isinstance(frames, (list, tuple)):
        return _arrays.frames([_arrays.unmasked(frame) for frame in frames], name)
    return _arrays.frames(_arrays.unmasked(frames), name)


def _length(stacks: list[Array]) -> int:
    return sum(map(len, stacks))


def _count_pairs(first: list[Array], second: list[Array]) -> int:
    if _length(first) != _length(second):
        raise ValueError(f"a has {_length(first)} frames but b has {_length(second)}; they must have as many")
    return _length(first)


def _common_size(**lists: list[Array]) -> tuple[int, ...]:
    """The height and width of all the frames."""
    first_name, first = next(((name, stacks[0]) for name, stacks in lists.items() if stacks), ("", None))
    if first is None:
        return 0, 0
    for name, stacks in lists.items():
        for index, stack in enumerate(stacks):
            if stack.shape[1:3] != first.shape[1:3]:
                _arrays.check_same_size(first, f"{first_name}[0]", stack, f"{name}[{index}]")
    return first.shape[1:3]


class DenseFlow(ImageAlgorithm):
    """The base of DISFlow, TVL1Flow, HornSchunckFlow and FarnebackFlow.

    A frame has the shape (H, W) or (H, W, C) with 1, 3 or 4 channels, and holds uint8, uint16, int16, bool or
    floats. Colour is BGR unless `order="rgb"`. A pixel has no data where it is NaN, where a masked array
    hides it, and where `mask` is false or 0. Its flow comes from around it.

    A flow is float32 (H, W, 2), in pixels: `a[y, x]` matches `b[y + flow[y, x, 1], x + flow[y, x, 0]]`. Every
    call gives a pair the same bits as `calc` does, unless `use_warm_start` is on.
    """

    __slots__ = ()
    _native: _core.DenseFlow

    use_warm_start = Setting[bool]("Whether each flow of a video is the guess for the next.")
    use_initial_flow = Setting[bool]("For C++, which reads a saved file. Here, passing `guess` is enough.")

    def calc(self, a: ArrayLike, b: ArrayLike, *, order: Order = "bgr", guess: ArrayLike | None = None,
             mask: ArrayLike | None = None, mask0: ArrayLike | None = None,
             mask1: ArrayLike | None = None) -> Flow:
        """The flow from `a` to `b`. `guess` is a flow to start from, and is not changed.

        `mask` is (H, W), and true where both frames have data. `mask0` is for `a` alone, and `mask1` for `b`.
        """
        first, valid0 = _arrays.masked_frame(a, "a", mask=mask, mask0=mask0)
        second, valid1 = _arrays.masked_frame(b, "b", mask=mask, mask1=mask1)
        _arrays.check_same_size(first, "a", second, "b")
        is_rgb = _arrays.is_rgb(order)
        if guess is None:
            return self._run(self._native.calc, first, second, is_rgb, None, valid0, valid1)
        start = _arrays.field(guess, "guess")
        _arrays.check_same_size(first, "a", start, "guess")
        return self._run_from_guess(self._native.calc, first, second, is_rgb, start, valid0, valid1)

    def calc_bidirectional(self, a: ArrayLike, b: ArrayLike, *, order: Order = "bgr",
                           mask: ArrayLike | None = None) -> tuple[Flow, Flow]:
        """The flows from `a` to `b` and from `b` to `a`, as `find_occlusions` takes them."""
        if mask is not None or _is_masked([a, b]):
            return self.calc(a, b, order=order, mask=mask), self.calc(b, a, order=order, mask=mask)
        first, second = _arrays.frame(a, "a"), _arrays.frame(b, "b")
        _arrays.check_same_size(first, "a", second, "b")
        return self._run(self._native.calc_bidirectional, first, second, _arrays.is_rgb(order))

    def calc_batch(self, a: Frames, b: Frames, *, order: Order = "bgr",
                   mask: ArrayLike | None = None) -> Flow:
        """The flow from each `a[i]` to `b[i]`: (N, H, W[, C]), or lists of frames, -> (N, H, W, 2)."""
        first, second, is_rgb = _stacks(a, "a"), _stacks(b, "b"), _arrays.is_rgb(order)
        shape = (_count_pairs(first, second), *_common_size(a=first, b=second), 2)
        if mask is not None or _is_masked(a) or _is_masked(b):
            return self._one_by_one(shape, a, b, 0, order, mask)
        return self._run(self._fill, shape, self._native.calc_batch, first, second, is_rgb)

    def calc_pairs(self, a: Sequence[ArrayLike], b: Sequence[ArrayLike], *,
                   order: Order = "bgr") -> list[Flow]:
        """`calc_batch` for pairs that differ in size."""
        a, b = list(a), list(b)
        first, second = _stacks(a, "a"), _stacks(b, "b")
        for index in range(_count_pairs(first, second)):
            _arrays.check_same_size(first[index], f"a[{index}]", second[index], f"b[{index}]")
        if _is_masked(a + b):
            return [self.calc(*pair, order=order) for pair in zip(a, b, strict=True)]
        return self._run(self._native.calc_pairs, first, second, _arrays.is_rgb(order))

    def calc_sequence(self, frames: Frames, gap: int = 1, *, order: Order = "bgr",
                      mask: ArrayLike | None = None) -> Flow:
        """The flow from each frame to the one `gap` after it: (T, H, W[, C]) -> (T - gap, H, W, 2)."""
        stacks, is_rgb = _stacks(frames, "frames"), _arrays.is_rgb(order)
        gap = _arrays.count(gap, "gap")
        shape = (max(_length(stacks) - gap, 0), *_common_size(frames=stacks), 2)
        if mask is not None or _is_masked(frames):
            return self._one_by_one(shape, frames, frames, gap, order, mask)
        return self._run(self._fill, shape, self._native.calc_sequence, stacks, gap, is_rgb)

    def calc_next(self, frame: ArrayLike, *, order: Order = "bgr") -> Flow | None:
        """The flow to `frame` from the one that came before it, or None for a video's first."""
        return self._run(self._native.calc_next, _arrays.frame(frame, "frame"), _arrays.is_rgb(order))

    def clear(self) -> None:
        """Makes `calc_next` start another video."""
        self._call(self._native.clear)

    def collect_garbage(self) -> None:
        """Frees the working memory."""
        self._call(self._native.collect_garbage)

    def _one_by_one(self, shape: tuple[int, ...], a: Any, b: Any, gap: int, order: Order,
                    mask: ArrayLike | None) -> Flow:
        """The flow from each `a[i]` to `b[i + gap]`, for pairs with masks."""
        flows = np.empty(shape, np.float32)
        for i in range(shape[0]):
            guess = flows[i - 1] if gap and i and self.use_warm_start else None
            flows[i] = self.calc(a[i], b[i + gap], order=order, guess=guess, mask=mask)
        return flows

    def _fill(self, shape: tuple[int, ...], function: Callable[..., None], *arguments: object) -> Flow:
        """Has `function` write to a new array, which for a device is in pinned memory if there is room."""
        if self._backend == _core.BACKEND_OPENCL and 0 < math.prod(shape) < 2**31:
            flows = _core.pinned_floats(shape[0] * shape[1], shape[2] * shape[3]).reshape(shape)
        else:
            flows = np.empty(shape, np.float32)
        function(*arguments, flows)
        return flows
