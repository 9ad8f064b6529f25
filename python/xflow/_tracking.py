# SPDX-License-Identifier: Apache-2.0
"""Corners, and points that are followed from frame to frame. Points are float32 (N, 2), as x and y."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core
from ._algorithm import Algorithm, ImageAlgorithm, Setting
from ._arrays import Array, Order
from ._devices import DeviceChoice

Points = NDArray[np.float32]

_POINT_TYPES = _arrays.FLOATS + _arrays.dtypes("int64", "int32", "int16", "uint16")


class TrackedPoints(NamedTuple):
    """Where points have gone, in the order of cv2.calcOpticalFlowPyrLK's results."""

    points: Points
    found: NDArray[np.bool_]
    """False for a point that was lost, whose position means nothing."""
    error: NDArray[np.float32]
    """The mean absolute difference of the two windows, in grey levels of 0 to 255."""


class Tracks(NamedTuple):
    """The points in one frame of a video, the oldest first."""

    points: Points
    ids: NDArray[np.int32]


def _as_points(array: Array) -> Points:
    return array.astype(np.float32, copy=False).reshape(-1, 2)


def _given_points(value: ArrayLike, name: str) -> Array:
    """(N, 2), or cv2's (N, 1, 2) -> (N, 1, 2)"""
    array = _arrays.typed(value, name, _POINT_TYPES)
    if array.size and array.shape[1:] not in ((2,), (1, 2)):
        raise _arrays.wrong_shape(array, name, "(N, 2) or (N, 1, 2)")
    return np.ascontiguousarray(_as_points(array))[:, None]


class _PointAlgorithm(Algorithm):
    __slots__ = ()

    def __init__(self, device: DeviceChoice = "auto", **settings: Any) -> None:
        super().__init__("", device, settings)

    def collect_garbage(self) -> None:
        """Frees the working memory."""
        self._call(self._native.collect_garbage)


class _FindsCorners(_PointAlgorithm):
    __slots__ = ()

    quality_level = Setting[float]("A corner must be stronger than this share of the strongest response.")
    min_distance = Setting[float]("No corner is nearer than this to a stronger one.")
    block_size = Setting[int]("The side of the square in which gradients are summed.")
    gradient_size = Setting[int]("The side of the Sobel filter, or -1 for Scharr's.")
    use_harris_detector = Setting[bool]("Whether the response is Harris', instead of the smaller eigenvalue.")
    k = Setting[float]("The weight of the trace in Harris' response.")


class _FollowsPoints(_PointAlgorithm, ImageAlgorithm):
    __slots__ = ()

    win_width = Setting[int]("The width of the window that is followed.")
    win_height = Setting[int]("The height of that window.")
    max_level = Setting[int]("The most pyramid levels besides the frame itself.")
    max_count = Setting[int]("The most steps on a level.")
    epsilon = Setting[float]("A step that is no longer than this ends a level.")
    min_eig_threshold = Setting[float]("A point is lost if its window has less texture than this.")


class CornerDetector(_FindsCorners):
    """The corners of cv2.goodFeaturesToTrack (Shi and Tomasi, 1994). Images are as for `flow`."""

    __slots__ = ()
    _native: _core.CornerDetector

    max_corners = Setting[int]("The most corners to give; 0 for all.")

    @classmethod
    def _create(cls, preset: str) -> _core.CornerDetector:
        return _core.CornerDetector()

    def detect(self, image: ArrayLike, mask: ArrayLike | None = None, *,
               order: Order = "bgr") -> tuple[Points, NDArray[np.float32]]:
        """The corners where `mask` is true, the strongest first, and their responses."""
        pixels = _arrays.frame(image, "image")
        points, responses = self._run(self._native.detect, pixels, _arrays.is_rgb(order),
                                      _arrays.mask(mask, pixels.shape[:2]))
        return _as_points(points), responses.astype(np.float32, copy=False).reshape(-1)


class PyrLKFlow(_FollowsPoints):
    """Pyramidal Lucas-Kanade (Bouguet, 2001), with the results of cv2.calcOpticalFlowPyrLK."""

    __slots__ = ()
    _native: _core.PyrLKFlow

    report_min_eigenvalues = Setting[bool]("Whether `error` is a window's texture instead.")
    use_initial_flow = Setting[bool]("For C++, which reads a saved file. Here, passing `guess` is enough.")

    @classmethod
    def _create(cls, preset: str) -> _core.PyrLKFlow:
        return _core.PyrLKFlow()

    def calc(self, a: ArrayLike, b: ArrayLike, points: ArrayLike, *, order: Order = "bgr",
             guess: ArrayLike | None = None) -> TrackedPoints:
        """Follows `points` from frame `a` to frame `b`, starting at the positions in `guess` if given."""
        first, second = _arrays.frame(a, "a"), _arrays.frame(b, "b")
        _arrays.check_same_size(first, "a", second, "b")
        starts = _given_points(points, "points")
        guesses = starts if guess is None else _given_points(guess, "guess")
        if len(guesses) != len(starts):
            raise ValueError(f"guess has {len(guesses)} points but points has {len(starts)}")
        arguments = (first, second, _arrays.is_rgb(order), starts, guesses)
        if guess is None:
            ends, status, error = self._run(self._native.calc, *arguments)
        else:
            ends, status, error = self._run_from_guess(self._native.calc, *arguments)
        return TrackedPoints(_as_points(ends), status.reshape(-1) != 0, error.astype(np.float32).reshape(-1))


class PointTracker(_FindsCorners, _FollowsPoints):
    """Follows corners through a video, and gives each an id that lasts as long as it is followed.

    It drops the points that do not come back when tracked backwards, and adds corners where there are none.
    """

    __slots__ = ()
    _native: _core.PointTracker

    max_points = Setting[int]("No corners are added beyond this many points; 0 for no limit.")
    max_backward_error = Setting[float]("How far from its start a point may end when it is tracked back.")

    @classmethod
    def _create(cls, preset: str) -> _core.PointTracker:
        return _core.PointTracker()

    def track(self, frame: ArrayLike, mask: ArrayLike | None = None, *, order: Order = "bgr") -> Tracks:
        """Takes the next frame, and gives the points in it. They stay where `mask` is true."""
        pixels = _arrays.frame(frame, "frame")
        points, ids = self._run(self._native.track, pixels, _arrays.is_rgb(order),
                                _arrays.mask(mask, pixels.shape[:2]))
        return Tracks(_as_points(points), ids.astype(np.int32, copy=False).reshape(-1))

    def clear(self) -> None:
        """Starts another video."""
        self._call(self._native.clear)
