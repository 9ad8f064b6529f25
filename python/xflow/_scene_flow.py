# SPDX-License-Identifier: Apache-2.0
"""3-D motion from RGB-D frames."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._algorithm import ImageAlgorithm, Setting
from ._arrays import Array, Flow, Order
from ._devices import DeviceChoice

_DEPTH_TYPES = _arrays.dtypes("uint16") + _arrays.FLOATS


def _rgbd(image: ArrayLike, depth: ArrayLike, suffix: str) -> tuple[Array, Array]:
    pixels = _arrays.frame(image, "image" + suffix)
    distances = _arrays.plane(depth, "depth" + suffix, _DEPTH_TYPES)
    _arrays.check_same_size(pixels, "image" + suffix, distances, "depth" + suffix)
    return pixels, distances


class PDSceneFlow(ImageAlgorithm):
    """PD-Flow (Jaimez and others, 2015): dense 3-D motion from two RGB-D frames.

    Images are as for `flow`. A depth map is (H, W): uint16 in `depth_scale` units to a metre, or floats in
    metres. Zero and NaN mean missing. The presets are "default" and "classic", the published schedule.
    """

    __slots__ = ()
    _native: _core.SceneFlow

    fx = Setting[float]("The horizontal focal length, in pixels.")
    fy = Setting[float]("The vertical focal length, in pixels.")
    cx = Setting[float]("The principal point's column.")
    cy = Setting[float]("The principal point's row.")
    depth_scale = Setting[float]("Units of uint16 depth in a metre.")
    lambda_i = Setting[float]("The weight on smooth image motion.")
    lambda_d = Setting[float]("The weight on smooth change of depth.")
    mu = Setting[float]("The weight of the depth term against the brightness term.")
    finest_scale = Setting[int]("The last pyramid level to work on; 0 is full size.")
    scales_number = Setting[int]("The most pyramid levels to work on.")
    warpings_number = Setting[int]("How often each level is warped and solved.")
    iterations = Setting[int]("Iterations in each warp.")
    use_acceleration = Setting[bool]("Whether the solver takes steps that converge far sooner.")
    scheme = Setting[int]("The preset, counted from 0, whose schedule is followed.")

    def __init__(self, camera_matrix: ArrayLike | None = None, preset: str | None = None,
                 device: DeviceChoice = "auto", **settings: Any) -> None:
        if preset not in (None, "default", "classic"):
            raise ValueError(f"preset is {preset!r}; it must be default or classic")
        # The camera may come later.
        self._start(preset or "default", device, settings)
        if camera_matrix is not None:
            self.set_camera_matrix(camera_matrix)

    @classmethod
    def _create(cls, preset: str) -> _core.SceneFlow:
        return _core.SceneFlow(preset == "classic")

    def _describe_preset(self) -> list[str]:
        return [f"preset={self._preset!r}"]

    @property
    def camera_matrix(self) -> Array | None:
        """[[fx, 0, cx], [0, fy, cy], [0, 0, 1]], or None if the camera has not been given."""
        matrix = self._call(self._native.camera_matrix)
        return matrix if matrix.size else None

    def set_camera_matrix(self, camera_matrix: ArrayLike) -> None:
        """Sets fx, fy, cx and cy, in pixels of images that are free of lens distortion."""
        matrix = np.array(camera_matrix, np.float64)
        if matrix.shape != (3, 3):
            raise _arrays.wrong_shape(matrix, "camera_matrix", "(3, 3)")
        self._call(self._native.set_camera_matrix, matrix[..., None])

    def calc(self, image0: ArrayLike, depth0: ArrayLike, image1: ArrayLike, depth1: ArrayLike, *,
             order: Order = "bgr") -> tuple[Flow, Flow]:
        """How each point of the first frame moves.

        Returns:
            The motion (H, W, 3) in metres, with X right, Y down and Z forward, and NaN where `depth0` is
            missing; and the image flow (H, W, 2).
        """
        first, second = _rgbd(image0, depth0, "0"), _rgbd(image1, depth1, "1")
        _arrays.check_same_size(first[0], "image0", second[0], "image1")
        self._need_camera()
        return self._run(self._native.calc, *first, *second, _arrays.is_rgb(order))

    def calc_next(self, image: ArrayLike, depth: ArrayLike, *,
                  order: Order = "bgr") -> tuple[Flow, Flow] | None:
        """`calc` from the frame that came before this one, or None for a video's first."""
        self._need_camera()
        return self._run(self._native.calc_next, *_rgbd(image, depth, ""), _arrays.is_rgb(order))

    def _need_camera(self) -> None:
        if self.camera_matrix is None:
            raise ValueError("there is no camera; pass camera_matrix, or call set_camera_matrix")

    def clear(self) -> None:
        """Makes `calc_next` start another video."""
        self._call(self._native.clear)

    def collect_garbage(self) -> None:
        """Frees the working memory."""
        self._call(self._native.collect_garbage)
