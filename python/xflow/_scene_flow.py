# SPDX-License-Identifier: Apache-2.0
"""3-D motion from RGB-D frames."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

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


class RigidMotion(NamedTuple):
    """How the camera moved. With no fit, both matrices are identities and the share is 0."""

    pose: NDArray[np.float64]
    """(4, 4), in metres: the second camera in the first one's frame. Multiply successive ones for a path."""
    matrix: NDArray[np.float64]
    """Its inverse, which takes a still point (X, Y, Z, 1) from the first camera's frame to the second's."""
    inlier_share: float
    """The share of the fitted points that follow it."""
    moving: NDArray[np.bool_]
    """(H, W): true at the first frame's points that move on their own."""


class PDSceneFlow(ImageAlgorithm):
    """PD-Flow (Jaimez and others, 2015): dense 3-D motion from two RGB-D frames.

    Images are as for `flow`. A depth map is (H, W): uint16 in `depth_scale` units to a metre, or floats in
    metres. Zero and NaN mean missing. The presets are "default" and "classic", the published schedule.
    The first frame draws a warning if its depth or the camera looks wrong.
    """

    __slots__ = ("_has_checked_input",)
    _native: _core.SceneFlow

    fx = Setting[float]("The horizontal focal length, in pixels.")
    fy = Setting[float]("The vertical focal length, in pixels.")
    cx = Setting[float]("The principal point's column.")
    cy = Setting[float]("The principal point's row.")
    depth_scale = Setting[float]("Units of uint16 depth in a metre.")
    max_depth = Setting[float]("Depth beyond this many metres counts as missing.")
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
        self._warn_of_problems(first[1])
        return self._run(self._native.calc, *first, *second, _arrays.is_rgb(order))

    def calc_next(self, image: ArrayLike, depth: ArrayLike, *,
                  order: Order = "bgr") -> tuple[Flow, Flow] | None:
        """`calc` from the frame that came before this one, or None for a video's first."""
        self._need_camera()
        frame = _rgbd(image, depth, "")
        self._warn_of_problems(frame[1])
        return self._run(self._native.calc_next, *frame, _arrays.is_rgb(order))

    def rigid_motion(self, image0: ArrayLike, depth0: ArrayLike, image1: ArrayLike, depth1: ArrayLike,
                     motion: ArrayLike, mask: ArrayLike | None = None, *,
                     order: Order = "bgr") -> RigidMotion:
        """Fits the motion that most of the scene follows, where `mask` is true. That is usually the camera's.

        `motion` is the result of `calc` for these frames.
        """
        self._need_camera()
        vectors = _arrays.field(motion, "motion", (3,))
        pose, matrix, share, moving = self._call(
            self._native.rigid_motion, *_rgbd(image0, depth0, "0"), *_rgbd(image1, depth1, "1"), vectors,
            _arrays.mask(mask, vectors.shape[:2]), _arrays.is_rgb(order))
        return RigidMotion(pose, matrix, share, moving != 0)

    def _warn_of_problems(self, depth: Array) -> None:
        if not hasattr(self, "_has_checked_input"):
            for problem in self._call(self._native.input_problems, depth):
                warnings.warn(problem, RuntimeWarning, stacklevel=3)
            self._has_checked_input = True

    def _need_camera(self) -> None:
        if self.camera_matrix is None:
            raise ValueError("there is no camera; pass camera_matrix, or call set_camera_matrix")

    def clear(self) -> None:
        """Makes `calc_next` start another video."""
        self._call(self._native.clear)

    def collect_garbage(self) -> None:
        """Frees the working memory."""
        self._call(self._native.collect_garbage)
