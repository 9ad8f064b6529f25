# SPDX-License-Identifier: Apache-2.0
"""Optical flow, corners and tracking in one call each."""

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays
from ._arrays import Flow, Frames, Order
from ._dense_flow import DenseFlow
from ._devices import DeviceChoice
from ._methods import create_dense_flow
from ._stream import FlowStream
from ._tracking import CornerDetector, Points, PyrLKFlow, TrackedPoints

T = TypeVar("T")

KEPT_METHODS = 4


def _create(factory: Callable[..., object], /, *arguments: object, **settings: Any) -> object:
    return factory(*arguments, **settings)


class _Kept(threading.local):
    """What makes a second call warm. Each thread has its own, so that threads need not take turns."""

    def __init__(self) -> None:
        self.method = functools.lru_cache(KEPT_METHODS, typed=True)(_create)
        self.cuda_bridges: dict[Any, Any] = {}


kept = _Kept()


def _kept(factory: Callable[..., T], /, *arguments: Any, **settings: Any) -> T:
    try:
        return cast(T, kept.method(factory, *arguments, **settings))
    except TypeError:
        pass
    # An argument cannot be hashed, or is wrong. This says which.
    return factory(*arguments, **settings)


def kept_method(method: str, preset: str | None, device: DeviceChoice, settings: dict[str, Any]) -> DenseFlow:
    return _kept(create_dense_flow, method, preset, device, **settings)


def release_memory() -> None:
    """Frees the working memory that this thread's calls of `flow` and its kin have kept."""
    kept.method.cache_clear()
    kept.cuda_bridges.clear()
    # Any object's collect_garbage() also frees the idle part of the pinned pool.
    create_dense_flow().collect_garbage()


def flow(a: ArrayLike, b: ArrayLike, method: str = "dis", preset: str | None = None,
         device: DeviceChoice = "auto", *, order: Order = "bgr", guess: ArrayLike | None = None,
         mask: ArrayLike | None = None, mask0: ArrayLike | None = None, mask1: ArrayLike | None = None,
         **settings: Any) -> Flow:
    """The optical flow from frame `a` to frame `b`.

    Args:
        a, b: Arrays (H, W) or (H, W, C) with 1, 3 or 4 channels, of uint8, uint16, int16, bool or floats.
        method: "dis", "tvl1", "hs" or "farneback".
        preset: For "dis": "ultrafast", "fast" (the default), "medium", "best" or "precise".
        device: "auto" for a GPU if there is one, "gpu", "cpu", "opencl", or a number of `devices()`.
        order: "bgr" as in cv2, or "rgb".
        guess: A flow to start from.
        mask: (H, W), true where the frames have data. NaN pixels have none, nor those a masked array hides.
        mask0, mask1: The same for `a` alone, and for `b` alone.
        settings: Any of those of the method's class, such as DISFlow's `patch_size=12`.

    Returns:
        float32 (H, W, 2), in pixels: `a[y, x]` matches `b[y + flow[y, x, 1], x + flow[y, x, 0]]`.
    """
    return kept_method(method, preset, device, settings).calc(a, b, order=order, guess=guess, mask=mask,
                                                              mask0=mask0, mask1=mask1)


def flow_batch(a: Frames, b: Frames, method: str = "dis", preset: str | None = None,
               device: DeviceChoice = "auto", *, order: Order = "bgr", mask: ArrayLike | None = None,
               **settings: Any) -> Flow:
    """`flow` from each `a[i]` to `b[i]`, much faster for small frames: (N, H, W[, C]) -> (N, H, W, 2).

    `a` and `b` may also be lists of frames of one size.
    """
    return kept_method(method, preset, device, settings).calc_batch(a, b, order=order, mask=mask)


def flow_sequence(frames: Frames, gap: int = 1, method: str = "dis", preset: str | None = None,
                  device: DeviceChoice = "auto", *, order: Order = "bgr", mask: ArrayLike | None = None,
                  **settings: Any) -> Flow:
    """`flow` from each frame to the one `gap` after it: (T, H, W[, C]) -> (T - gap, H, W, 2).

    `frames` may also be a list of frames of one size.
    """
    return kept_method(method, preset, device, settings).calc_sequence(frames, gap, order=order, mask=mask)


def stream(frames: Iterable[ArrayLike], gap: int = 1, method: str = "dis", preset: str | None = None,
           device: DeviceChoice = "auto", *, order: Order = "bgr", mask: ArrayLike | None = None,
           reference: ArrayLike | None = None, **settings: Any) -> Iterator[Flow]:
    """`flow_sequence` for any iterable of frames, in bounded memory however long it is.

    The work goes on in the background, so up to 200 small frames are read ahead. Each is copied, and its
    buffer may be reused. If a frame is bad or the iterable raises, the flows before it still come first.

    From a camera, a flow comes one frame late. For none, use a method's `calc_next`.

    With a `reference` frame, each flow goes from it to one of `frames`, and starts from the one before.
    """
    _arrays.is_rgb(order)
    if isinstance(frames, (str, bytes, os.PathLike)):
        raise TypeError(f"frames is {frames!r:.80}; it must yield arrays (decode the video with cv2 or PyAV)")
    if isinstance(frames, np.ndarray):
        _arrays.frames(_arrays.unmasked(frames), "frames")
    if reference is not None:
        if gap != 1:
            raise ValueError(f"gap is {gap}, but does not go with a reference")
        settings.setdefault("use_warm_start", True)
    pipeline = FlowStream(create_dense_flow(method, preset, device, **settings), gap)
    if reference is not None:
        pipeline.set_reference(reference, order=order, mask=mask)
    return _flows(pipeline, iter(frames), order, mask)


def _flows(pipeline: FlowStream, frames: Iterator[ArrayLike], order: Order,
           mask: ArrayLike | None) -> Iterator[Flow]:
    failure = None
    while True:
        try:
            pipeline.push(next(frames), order=order, mask=mask)
        except Exception as error:
            failure = None if isinstance(error, StopIteration) else error
            break
        while (ready := pipeline.pop()) is not None:
            yield ready
    pipeline.finish()
    while (ready := pipeline.pop()) is not None:
        yield ready
    if failure is not None:
        raise failure


def corners(image: ArrayLike, max_corners: int = 1000, quality_level: float = 0.01, min_distance: float = 8,
            mask: ArrayLike | None = None, device: DeviceChoice = "auto", *, order: Order = "bgr",
            **settings: Any) -> Points:
    """The corners of cv2.goodFeaturesToTrack, the strongest first, as float32 (N, 2) of x and y.

    `settings` are CornerDetector's others, such as `use_harris_detector=True`.
    """
    detector = _kept(CornerDetector, device, **settings)
    detector.set(max_corners=max_corners, quality_level=quality_level, min_distance=min_distance)
    return detector.detect(image, mask, order=order)[0]


def track(a: ArrayLike, b: ArrayLike, points: ArrayLike, device: DeviceChoice = "auto", *,
          order: Order = "bgr", guess: ArrayLike | None = None, **settings: Any) -> TrackedPoints:
    """Follows `points` (N, 2) from frame `a` to frame `b`, as cv2.calcOpticalFlowPyrLK does.

    `settings` are PyrLKFlow's, such as `max_level=4`. For a whole video, use a PointTracker.
    """
    return _kept(PyrLKFlow, device, **settings).calc(a, b, points, order=order, guess=guess)
