# SPDX-License-Identifier: Apache-2.0
"""The dense optical flow methods and their settings."""

from typing import Any, ClassVar

from . import _arrays, _core
from ._algorithm import Setting
from ._dense_flow import DenseFlow
from ._devices import DeviceChoice


def methods() -> dict[str, list[str]]:
    """The names that `method=` takes, each with those that `preset=` takes.

    With "-1.0" after its name, a preset is as version 1.0 had it.
    """
    return {name: presets for name, presets, _ in _core.methods()}


class _Method(DenseFlow):
    __slots__ = ()
    _METHOD: ClassVar[str]

    def __init__(self, preset: str | None = None, device: DeviceChoice = "auto", **settings: Any) -> None:
        _, presets, default = next(row for row in _core.methods() if row[0] == self._METHOD)
        if preset is not None and preset not in presets + [f"{name}-1.0" for name in presets]:
            raise ValueError(f"preset is {preset!r}; for {self._METHOD} it must be {_arrays.either(presets)}")
        super().__init__(preset or default, device, settings)

    @classmethod
    def _create(cls, preset: str) -> _core.DenseFlow:
        return _core.DenseFlow(cls._METHOD, preset)


class DISFlow(_Method):
    """Dense Inverse Search (Kroeger and others, 2016), the fastest method.

    The presets are "ultrafast", "fast" (the default), "medium" and "best", and "precise" for measuring
    the smooth motion of particles, speckle and tissue.
    """

    __slots__ = ()
    _METHOD = "dis"

    finest_scale = Setting[int]("The last pyramid level to work on; 0 is full size.")
    coarsest_scale = Setting[int]("The first pyramid level to work on, or -1 to go by the frame's size.")
    far_matching_scale = Setting[int]("The last level on which descriptors find large motion, or -1.")
    patch_size = Setting[int]("The side of a patch, 4 to 16 pixels.")
    patch_stride = Setting[int]("The distance between patches. Less is slower and more accurate.")
    gradient_descent_iterations = Setting[int]("The most descent steps that a patch takes at each level.")
    variational_refinement_iterations = Setting[int]("Iterations of the refinement at each level, or 0.")
    variational_refinement_alpha = Setting[float]("The refinement's weight on smooth flow.")
    variational_refinement_delta = Setting[float]("The refinement's weight on constant brightness.")
    variational_refinement_gamma = Setting[float]("The refinement's weight on constant image gradient.")
    variational_refinement_edge_weight = Setting[float]("How freely the flow breaks at an edge in the image.")
    variational_refinement_epsilon = Setting[float]("Keeps the robust penalties smooth. More blurs edges.")
    variational_refinement_tolerance = Setting[float]("The mismatch, in pixels, that is taken for noise.")
    smoothing_passes = Setting[int]("Passes that average noise away where the flow is affine.")
    precise_iterations = Setting[int]("Passes of the smooth fit that ends the precise preset, or 0.")
    precise_smoothing = Setting[float]("The wavelength that this fit halves, or 0 to go by the data.")
    use_missing_as_mask = Setting[bool]("Whether a NaN pixel counts as masked, or is given a value.")
    use_mean_normalization = Setting[bool]("Whether patches are compared with their means removed.")
    use_spatial_propagation = Setting[bool]("Whether a patch tries its neighbours' vectors.")
    use_antialiasing = Setting[bool]("Whether the pyramid is low-pass filtered, which helps on noise.")
    use_oversampling = Setting[bool]("Whether the finest level is also sampled between its pixels.")
    use_still_preference = Setting[bool]("Whether a patch starts from no motion where that fits as well.")
    use_contrast_normalization = Setting[bool]("Whether local contrast is evened out before matching.")
    use_wide_search = Setting[bool]("Whether patches try distant vectors. Use it with the consistency check.")
    use_edge_snapping = Setting[bool]("Whether a pixel takes a nearby vector that matches better.")
    use_consistency_check = Setting[bool]("Whether vectors on which both directions disagree are refilled.")
    use_model_filling = Setting[bool]("Whether areas that fail that check take an affine motion from nearby.")
    use_dominant_motion = Setting[bool]("Whether one affine motion removes noise, if it fits as well.")


class _WarpingMethod(_Method):
    __slots__ = ()

    scales_number = Setting[int]("The most pyramid levels. A small frame gets fewer.")
    scale_step = Setting[float]("The size of a level over that of the next finer one.")
    warpings_number = Setting[int]("How often each level is warped and solved.")
    median_filtering = Setting[int]("The side of the flow's median filter: 3, 5, or 1 or -1 for none.")
    use_exposure_matching = Setting[bool]("Whether the second frame is scaled to the first's brightness.")
    use_still_preference = Setting[bool]("Whether an area starts again from no motion where that fits.")
    use_missing_as_mask = Setting[bool]("Whether a NaN pixel counts as masked, or is given a value.")
    scheme = Setting[int]("The preset, counted from 0, whose way of resizing and sampling is used.")


class TVL1Flow(_WarpingMethod):
    """TV-L1 (Zach, Pock and Bischof, 2007).

    The presets are "default", "classic" (as OpenCV's DualTVL1OpticalFlow) and "denseflow" (as its CUDA code).
    The last two take float frames to span 0 to 1, unless `input_black` and `input_white` say otherwise.
    """

    __slots__ = ()
    _METHOD = "tvl1"

    tau = Setting[float]("The time step of the dual variables. Above 0.25 the iteration may not settle.")
    lambda_ = Setting[float]("The weight of the data term. Less gives smoother flow.")
    theta = Setting[float]("How loosely the data term and the smoothness term are coupled.")
    gamma = Setting[float]("The weight of a field that absorbs changes of lighting; 0 leaves it out.")
    epsilon = Setting[float]("A warp ends once the flow changes by less than this.")
    inner_iterations = Setting[int]("Iterations between two median filters.")
    outer_iterations = Setting[int]("The most median filters, each with its inner iterations, in a warp.")


class HornSchunckFlow(_WarpingMethod):
    """Horn and Schunck's method (1981).

    The presets are "default", with a pyramid, and "classic", for motion of about a pixel.
    """

    __slots__ = ()
    _METHOD = "hs"

    alpha = Setting[float]("The weight of smoothness, in grey levels of 0 to 255.")
    iterations = Setting[int]("Iterations in each warp.")
    use_acceleration = Setting[bool]("Whether ten longer steps stand in for up to 40 iterations.")
    use_damping = Setting[bool]("Whether the flow is stiffer where the frames differ, and on small levels.")


class FarnebackFlow(_Method):
    """Farneback's method (2003), with the flow of OpenCV's.

    The presets are "default", as cv2.FarnebackOpticalFlow, and "fast", as OpenCV's tutorial calls it.
    """

    __slots__ = ()
    _METHOD = "farneback"

    num_levels = Setting[int]("The most pyramid levels besides the frame itself.")
    pyr_scale = Setting[float]("The size of a level over that of the next finer one.")
    fast_pyramids = Setting[bool]("It has no effect, as in OpenCV's CPU code.")
    win_size = Setting[int]("The side of the window in which the motion is taken to be constant.")
    num_iters = Setting[int]("Iterations on each level.")
    poly_n = Setting[int]("How far the fit of a polynomial reaches from its pixel.")
    poly_sigma = Setting[float]("The Gaussian that weights that fit.")
    damping = Setting[float]("How strongly plain areas are pulled to no motion.")
    use_gaussian_window = Setting[bool]("Whether the window is a Gaussian instead of a box.")


def create_dense_flow(method: str = "dis", preset: str | None = None, device: DeviceChoice = "auto",
                      **settings: Any) -> DenseFlow:
    """An object of the class of "dis", "tvl1", "hs" or "farneback"."""
    for kind in (DISFlow, TVL1Flow, HornSchunckFlow, FarnebackFlow):
        if method == kind._METHOD:
            return kind(preset, device, **settings)
    raise ValueError(f"method is {method!r}; it must be {_arrays.either(list(methods()))}")
