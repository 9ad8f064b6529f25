# SPDX-License-Identifier: Apache-2.0
"""The calls that all dense optical flow methods share."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._algorithm import ImageAlgorithm, Setting
from ._arrays import Array, Flow, Frames, Order


def _pair(a: ArrayLike, b: ArrayLike) -> tuple[Array, Array]:
    first, second = _arrays.frame(a, "a"), _arrays.frame(b, "b")
    _arrays.check_same_size(first, "a", second, "b")
    return first, second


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
    floats. Colour is BGR unless `order="rgb"`. A NaN pixel counts as missing.

    A flow is float32 (H, W, 2), in pixels: `a[y, x]` matches `b[y + flow[y, x, 1], x + flow[y, x, 0]]`. Every
    call gives a pair the same bits as `calc` does, unless `use_warm_start` is on.
    """

    __slots__ = ()
    _native: _core.DenseFlow

    use_warm_start = Setting[bool]("Whether each flow of a video is the guess for the next.")
    use_initial_flow = Setting[bool]("For C++, which reads a saved file. Here, passing `guess` is enough.")

    def calc(self, a: ArrayLike, b: ArrayLike, *, order: Order = "bgr",
             guess: ArrayLike | None = None) -> Flow:
        """The flow from `a` to `b`. `guess` is a flow to start from, and is not changed."""
        first, second = _pair(a, b)
        if guess is None:
            return self._run(self._native.calc, first, second, _arrays.is_rgb(order), None)
        start = _arrays.field(guess, "guess")
        _arrays.check_same_size(first, "a", start, "guess")
        return self._run_from_guess(self._native.calc, first, second, _arrays.is_rgb(order), start)

    def calc_bidirectional(self, a: ArrayLike, b: ArrayLike, *, order: Order = "bgr") -> tuple[Flow, Flow]:
        """The flows from `a` to `b` and from `b` to `a`, as `find_occlusions` takes them."""
        return self._run(self._native.calc_bidirectional, *_pair(a, b), _arrays.is_rgb(order))

    def calc_batch(self, a: Frames, b: Frames, *, order: Order = "bgr") -> Flow:
        """The flow from each `a[i]` to `b[i]`: (N, H, W[, C]), or lists of frames, -> (N, H, W, 2)."""
        first, second, is_rgb = _arrays.frames(a, "a"), _arrays.frames(b, "b"), _arrays.is_rgb(order)
        shape = (_count_pairs(first, second), *_common_size(a=first, b=second), 2)
        return self._run(self._fill, shape, self._native.calc_batch, first, second, is_rgb)

    def calc_pairs(self, a: Sequence[ArrayLike], b: Sequence[ArrayLike], *,
                   order: Order = "bgr") -> list[Flow]:
        """`calc_batch` for pairs that differ in size."""
        first, second = _arrays.frames(list(a), "a"), _arrays.frames(list(b), "b")
        for index in range(_count_pairs(first, second)):
            _arrays.check_same_size(first[index], f"a[{index}]", second[index], f"b[{index}]")
        return self._run(self._native.calc_pairs, first, second, _arrays.is_rgb(order))

    def calc_sequence(self, frames: Frames, gap: int = 1, *, order: Order = "bgr") -> Flow:
        """The flow from each frame to the one `gap` after it: (T, H, W[, C]) -> (T - gap, H, W, 2)."""
        stacks, is_rgb = _arrays.frames(frames, "frames"), _arrays.is_rgb(order)
        gap = _arrays.count(gap, "gap")
        shape = (max(_length(stacks) - gap, 0), *_common_size(frames=stacks), 2)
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

    def _fill(self, shape: tuple[int, ...], function: Callable[..., None], *arguments: object) -> Flow:
        """Has `function` write to a new array, which for a device is in pinned memory if there is room."""
        if self._backend == _core.BACKEND_OPENCL and 0 < math.prod(shape) < 2**31:
            flows = _core.pinned_floats(shape[0] * shape[1], shape[2] * shape[3]).reshape(shape)
        else:
            flows = np.empty(shape, np.float32)
        function(*arguments, flows)
        return flows
