# SPDX-License-Identifier: Apache-2.0
"""Keypoints, descriptors and their matches."""

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core
from ._algorithm import Algorithm, ImageAlgorithm, Setting
from ._arrays import Array, Order
from ._devices import DeviceChoice

Records = NDArray[np.void]
Descriptors = NDArray[np.float32]

# The layouts of cv::KeyPoint, and of cv::DMatch without its image index.
KEYPOINT: np.dtype[np.void] = np.dtype([("x", "f4"), ("y", "f4"), ("size", "f4"), ("angle", "f4"),
                                        ("response", "f4"), ("octave", "i4"), ("class_id", "i4")])
MATCH: np.dtype[np.void] = np.dtype([("query", "i4"), ("train", "i4"), ("distance", "f4")])


def _keypoints(words: Array) -> Records:
    return words.reshape(-1).view(KEYPOINT)


def _matches(words: Array) -> Records:
    return words.reshape(-1, 4)[:, [0, 1, 3]].reshape(-1).view(MATCH)


class SURF(ImageAlgorithm):
    """SURF keypoints and descriptors (Bay and others, 2008).

    SURF may be patented, so this raises NotImplementedError unless the package was built with it. Images are
    as for `flow`. Keypoints are arrays of the dtype `KEYPOINT`, the strongest first.
    """

    __slots__ = ()
    _native: _core.Surf

    hessian_threshold = Setting[float]("The least determinant of a keypoint's Hessian.")
    n_octaves = Setting[int]("Octaves of scale, 1 to 6.")
    n_octave_layers = Setting[int]("Scales searched in each octave, 1 to 8.")
    extended = Setting[bool]("Whether descriptors have 128 values instead of 64.")
    upright = Setting[bool]("Whether to skip the orientation.")
    max_features = Setting[int]("Keeps only the strongest keypoints; 0 keeps all.")

    def __init__(self, device: DeviceChoice = "auto", **settings: Any) -> None:
        super().__init__("", device, settings)

    @classmethod
    def _create(cls, preset: str) -> _core.Surf:
        try:
            return _core.Surf()
        except NotImplementedError:
            raise NotImplementedError("SURF may be patented, so this build leaves it out; install xflow from "
                                      "its source with OPENCV_ENABLE_NONFREE=ON in the environment") from None

    def detect(self, image: ArrayLike, mask: ArrayLike | None = None, *, order: Order = "bgr") -> Records:
        """The keypoints, or those where `mask` is true."""
        pixels = _arrays.frame(image, "image")
        return _keypoints(self._run(self._native.detect, pixels, _arrays.is_rgb(order),
                                    _arrays.mask(mask, pixels.shape[:2])))

    def detect_and_compute(self, image: ArrayLike, mask: ArrayLike | None = None, *,
                           order: Order = "bgr") -> tuple[Records, Descriptors]:
        """`detect`, and a descriptor for each keypoint: (N, 64) or (N, 128)."""
        pixels = _arrays.frame(image, "image")
        words, descriptors = self._run(self._native.describe, pixels, _arrays.is_rgb(order),
                                       _arrays.mask(mask, pixels.shape[:2]), None)
        return _keypoints(words), descriptors

    def compute(self, image: ArrayLike, keypoints: Records, *,
                order: Order = "bgr") -> tuple[Records, Descriptors]:
        """The keypoints with their angles set, and their descriptors."""
        if getattr(keypoints, "dtype", None) != KEYPOINT:
            given = getattr(keypoints, "dtype", type(keypoints).__name__)
            raise TypeError(f"keypoints is of type {given}; it must be an array of dtype xflow.KEYPOINT")
        given_words = keypoints.flatten().view(np.int32).reshape(-1, KEYPOINT.itemsize // 4)
        words, descriptors = self._run(self._native.describe, _arrays.frame(image, "image"),
                                       _arrays.is_rgb(order), None, given_words)
        return _keypoints(words), descriptors

    def collect_garbage(self) -> None:
        """Frees the working memory."""
        self._call(self._native.clear)


def _rows(value: ArrayLike, name: str) -> Array:
    array = _arrays.typed(value, name, _arrays.FLOATS)
    if array.ndim != 2:
        raise _arrays.wrong_shape(array, name, "(N, D), with a descriptor in each row")
    return _arrays.readable(array.astype(np.float32, copy=False))[..., None]


def _problem(query: ArrayLike, train: ArrayLike, mask: ArrayLike | None) -> tuple[Array, Array, Array | None]:
    queries, candidates = _rows(query, "query"), _rows(train, "train")
    if queries.shape[1] != candidates.shape[1]:
        raise ValueError(f"query has descriptors of length {queries.shape[1]} but train of "
                         f"{candidates.shape[1]}; they must be the same")
    return queries, candidates, _arrays.mask(mask, (len(queries), len(candidates)))


class NearestMatcher(Algorithm):
    """Exact nearest neighbours among float descriptors, by the "l2" or the "l1" norm.

    `query` and `train` are (N, D) and (M, D), and `mask` (N, M) is true for the pairs that may match. Matches
    are arrays of the dtype `MATCH`: a row of `query`, a row of `train`, and their distance.
    """

    __slots__ = ()
    _native: _core.Matcher

    norm_type = Setting[int]("OpenCV's number for the norm: 2 for L1, and 4 for L2.")
    cross_check = Setting[bool]("Whether `match` keeps only pairs that are each other's nearest.")

    def __init__(self, norm: Literal["l1", "l2"] = "l2", device: DeviceChoice = "auto",
                 **settings: Any) -> None:
        if norm not in ("l1", "l2"):
            raise ValueError(f"norm is {norm!r}; it must be 'l1' or 'l2'")
        super().__init__(norm, device, settings)

    @classmethod
    def _create(cls, preset: str) -> _core.Matcher:
        return _core.Matcher(preset == "l1")

    def match(self, query: ArrayLike, train: ArrayLike, mask: ArrayLike | None = None) -> Records:
        """The nearest match of each query that has one."""
        queries, candidates, allowed = _problem(query, train, mask)
        return _matches(self._run(self._native.knn_match, queries, candidates, 1, allowed))

    def knn_match(self, query: ArrayLike, train: ArrayLike, k: int = 2,
                  mask: ArrayLike | None = None) -> Records:
        """The `k` nearest of each query, as (N, k). A missing one has `train` -1 and an infinite distance."""
        queries, candidates, allowed = _problem(query, train, mask)
        k = _arrays.count(k, "k")
        found = _matches(self._run(self._native.knn_match, queries, candidates, k, allowed))
        table = np.empty((len(queries), k), MATCH)
        table["query"], table["train"], table["distance"] = np.arange(len(queries))[:, None], -1, np.inf
        rank = np.arange(len(found)) - np.searchsorted(found["query"], found["query"])
        table[found["query"], rank] = found
        return table

    def radius_match(self, query: ArrayLike, train: ArrayLike, radius: float,
                     mask: ArrayLike | None = None) -> Records:
        """All matches within `radius`, by query and then by distance."""
        queries, candidates, allowed = _problem(query, train, mask)
        if not radius > 0:
            raise ValueError(f"radius is {radius}; it must be positive")
        return _matches(self._run(self._native.radius_match, queries, candidates, float(radius), allowed))
