# SPDX-License-Identifier: Apache-2.0
"""Pictures, warping, occlusions and scores. They run on the CPU, and take NaN for an unknown vector."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core
from ._arrays import Array, Flow, Order

_WARPED_TYPES = _arrays.FRAME_TYPES + _arrays.dtypes("int8", "int32")
# With OpenCV's numbers.
_INTERPOLATIONS = {"nearest": 0, "linear": 1, "cubic": 2, "lanczos": 4}
_BORDERS = {"constant": 0, "replicate": 1, "reflect": 2, "wrap": 3, "reflect101": 4}


class FlowError(NamedTuple):
    """How far a flow is from the truth. The means are NaN if no pixel is valid."""

    epe: float
    """The mean end-point error, in pixels."""
    aae: float
    """The mean angular error, in degrees."""
    fl_all: float
    """The share that is off by over 3 pixels and over 5% of the true length."""
    valid_pixels: int
    missing_pixels: int
    """Those with a truth but no estimate. They are not scored."""


class SceneFlowError(NamedTuple):
    """How far 3-D motion is from the truth, in metres."""

    epe: float
    rmse: float
    true_length: float
    """What an estimate of zero would score."""
    valid_pixels: int
    missing_pixels: int


class MotionStats(NamedTuple):
    """How long a flow's known vectors are, in pixels. The lengths are NaN if none is known."""

    mean: float
    percentile95: float
    valid_pixels: int


def _blanked_frame(value: ArrayLike, name: str) -> Array:
    if isinstance(value, np.ma.MaskedArray):
        value = np.where(value.mask, value.dtype.type(0), value.data)
    return _arrays.frame(value, name)


def flow_to_color(flow: ArrayLike, max_length: float | None = None, *, key: bool = False,
                  order: Order = "bgr") -> NDArray[np.uint8]:
    """Paints a flow as (H, W, 3) with the Middlebury colour wheel: hue is direction, saturation is length.

    `max_length` is the length that is fully saturated, by default the longest. Fix it for a video.
    With `key`, the picture is wider, and has the wheel and its scale on the right.
    """
    if max_length is not None and not 0 <= max_length < np.inf:
        raise ValueError(f"max_length is {max_length}; it must be a finite length, or None")
    return _core.flow_to_color(_arrays.field(flow, "flow"), float(max_length or 0), bool(key),
                               _arrays.is_rgb(order))


def flow_to_arrows(flow: ArrayLike, background: ArrayLike | None = None, *, spacing: int | None = None,
                   scale: float | None = None, order: Order = "bgr") -> NDArray[np.uint8]:
    """Draws a flow as arrows, over a frame in pale grey, above a strip with an arrow of a stated length.

    Each arrow is the mean of `spacing` x `spacing` pixels, times `scale`. By default both suit the flow.
    """
    frame = None if background is None else _blanked_frame(background, "background")
    return _core.flow_to_arrows(_arrays.field(flow, "flow"), frame, _arrays.count(spacing or 0, "spacing", 0),
                                float(scale or 0), _arrays.is_rgb(order))


def warp(image: ArrayLike, flow: ArrayLike, interpolation: str = "linear", border: str = "replicate",
         border_value: float = 0) -> Array:
    """Pulls the second frame back onto the first, by sampling `image` at `x + flow(x)`.

    The result has the shape and dtype of `image`, which may have any number of channels.

    Args:
        interpolation: "nearest", which keeps labels as they are, "linear", "cubic" or "lanczos".
        border: What lies outside: "replicate", "constant", "reflect", "reflect101" or "wrap", as in cv2.
        border_value: For "constant", and for unknown vectors.
    """
    sampling = (_arrays.chosen(interpolation, "interpolation", _INTERPOLATIONS),
                _arrays.chosen(border, "border", _BORDERS))
    array, vectors = _arrays.typed(image, "image", _WARPED_TYPES), _arrays.field(flow, "flow")
    rows, cols = vectors.shape[:2]
    if array.ndim not in (2, 3) or array.shape[:2] != (rows, cols):
        channels = array.shape[:1] if array.shape[1:] == (rows, cols) else ()
        raise _arrays.wrong_shape(array, "image", f"({rows}, {cols}) or ({rows}, {cols}, C), as the flow is",
                                  _arrays.channels_first_hint(array, "image", channels))
    outside = 255.0 * bool(border_value) if array.dtype.kind == "b" else float(border_value)
    warped = _core.warp(_arrays.readable(np.atleast_3d(array)), vectors, *sampling, outside)
    warped = warped.reshape(array.shape)
    return warped > 127 if array.dtype.kind == "b" else warped.astype(array.dtype, copy=False)


def find_occlusions(forward: ArrayLike, backward: ArrayLike) -> tuple[NDArray[np.bool_], NDArray[np.float32]]:
    """Finds the pixels of the first frame that the second does not show, from the flows in both directions.

    Returns:
        The mask (H, W), and the confidence from 0 to 1, which is under a half where the mask is true.
    """
    mask, confidence = _core.find_occlusions(*_arrays.two_fields(forward, "forward", backward, "backward"))
    return mask != 0, confidence


def estimate_error(a: ArrayLike, b: ArrayLike, forward: ArrayLike, backward: ArrayLike, *,
                   order: Order = "bgr") -> NDArray[np.float32]:
    """The end-point error to expect at each pixel of `forward`, in pixels, as (H, W).

    `forward` goes from frame `a` to frame `b`, and `backward` the other way, by any one method.
    """
    there, back = _arrays.two_fields(forward, "forward", backward, "backward")
    first, second = _blanked_frame(a, "a"), _blanked_frame(b, "b")
    _arrays.check_same_size(first, "a", second, "b")
    _arrays.check_same_size(first, "a", there, "forward")
    return _core.estimate_error(first, second, there, back, _arrays.is_rgb(order))


def downscale_flow(flow: ArrayLike, factor: int) -> NDArray[np.float32]:
    """Divides each side by `factor`, rounding up, by taking means. The vectors stay in the frames' pixels."""
    return _core.downscale_flow(_arrays.field(flow, "flow"), _arrays.count(factor, "factor"))


def measure_motion(flow: ArrayLike) -> MotionStats:
    """Says how much a flow moves: the score that `xflow video --stats` writes."""
    return MotionStats(*_core.measure_motion(_arrays.field(flow, "flow")))


def evaluate_flow(estimate: ArrayLike, truth: ArrayLike, mask: ArrayLike | None = None) -> FlowError:
    """Scores a flow where both it and the truth are known, and `mask` is true."""
    ours, true = _arrays.two_fields(estimate, "estimate", truth, "truth")
    return FlowError(*_core.evaluate_flow(ours, true, _arrays.mask(mask, true.shape[:2])))


def nearest_truth(estimate: ArrayLike, truth: ArrayLike) -> Flow:
    """Of a truth with twice the sides, as in the Spring data set, the vector nearest to each estimate."""
    return _core.nearest_truth(_arrays.field(estimate, "estimate"), _arrays.field(truth, "truth"))


def evaluate_scene_flow(estimate: ArrayLike, truth: ArrayLike,
                        mask: ArrayLike | None = None) -> SceneFlowError:
    """`evaluate_flow` for 3-D motion (H, W, 3)."""
    ours, true = _arrays.two_fields(estimate, "estimate", truth, "truth", 3)
    return SceneFlowError(*_core.evaluate_scene_flow(ours, true, _arrays.mask(mask, true.shape[:2])))
