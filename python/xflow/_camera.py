# SPDX-License-Identifier: Apache-2.0
"""The motion of a frame as a whole."""

from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core
from ._arrays import Order

# In the order of GlobalMotion::Model.
Model = Literal["translation", "similarity", "affine", "homography"]


class GlobalMotion(NamedTuple):
    """One motion for a whole frame. With no fit, the matrix is the identity and the share is 0."""

    matrix: NDArray[np.float64]
    """(3, 3): it maps the first frame's pixels, as (x, y, 1), to the second's."""
    inlier_share: float
    """The share of the vectors that follow it."""


class CameraMotion(NamedTuple):
    """What the camera did between two frames. A cut, a blank frame or a failed flow has no fit."""

    matrix: NDArray[np.float64]
    inlier_share: float
    object_motion: float
    """The mean length of the flow less the camera's motion, in pixels."""
    is_cut: bool


def global_motion(flow: ArrayLike, model: Model = "homography",
                  mask: ArrayLike | None = None) -> GlobalMotion:
    """Fits the motion that most of a flow follows, where `mask` is true. That is usually the camera's.

    `model` is "translation", "similarity", "affine" or "homography". A flow of zeros has no fit.
    """
    if model not in get_args(Model):
        raise ValueError(f"model is {model!r}; it must be {_arrays.either(get_args(Model))}")
    vectors = _arrays.field(flow, "flow")
    return GlobalMotion(*_core.global_motion(vectors, get_args(Model).index(model),
                                             _arrays.mask(mask, vectors.shape[:2])))


def camera_motion(a: ArrayLike, b: ArrayLike, flow: ArrayLike, *, order: Order = "bgr") -> CameraMotion:
    """The camera's columns of `xflow video --stats`, for frames `a` and `b` and the flow between them."""
    first, second, vectors = _arrays.frame(a, "a"), _arrays.frame(b, "b"), _arrays.field(flow, "flow")
    _arrays.check_same_size(first, "a", second, "b")
    _arrays.check_same_size(first, "a", vectors, "flow")
    return CameraMotion(*_core.camera_motion(first, second, vectors, _arrays.is_rgb(order)))
