# SPDX-License-Identifier: Apache-2.0
"""A video's flows, computed in the background."""

import copy
import re
from collections.abc import Callable
from typing import NamedTuple, NoReturn, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core, _devices
from ._arrays import Flow, Order
from ._camera import CameraMotion
from ._dense_flow import DenseFlow
from ._tools import MotionStats

T = TypeVar("T")


class FlowProducts(NamedTuple):
    """What a FlowStream has made of one pair. What was not asked for is None."""

    forward: Flow | None
    backward: Flow | None
    occlusions: NDArray[np.bool_] | None
    motion: MotionStats | None
    camera: CameraMotion | None


def _in_python_terms(function: Callable[..., T], *arguments: object) -> T:
    """Calls `_core`. Names such as maxPending in its errors become max_pending."""
    try:
        return function(*arguments)
    except ValueError as error:
        raise ValueError(re.sub(r"(?<=[a-z])[A-Z]", lambda hump: "_" + hump[0].lower(), str(error))) from None


class FlowStream:
    """Takes a video's frames and gives its flows in order. `xflow.stream` is the usual way to use it.

    It runs a copy of `method` on threads of its own, and pairs each frame with the one `gap` after it. One
    thread may push while another pops. Dropping the stream cancels it. It cannot be pickled, or used in a
    forked child.
    """

    def __init__(self, method: DenseFlow, gap: int = 1, max_pending: int = 256) -> None:
        if not isinstance(method, DenseFlow):
            raise TypeError(f"method is {method!r}; it must be a DenseFlow, such as xflow.DISFlow()")
        gap, max_pending = _arrays.count(gap, "gap"), _arrays.count(max_pending, "max_pending", 2)
        self._number = _devices.resolve(method.device)
        own = copy.copy(method)
        may_fall_back = self._number != _devices.CPU and method.device == "auto"
        own._native.set({"backend": _core.BACKEND_AUTO if may_fall_back else
                         _core.BACKEND_CPU if self._number == _devices.CPU else _core.BACKEND_OPENCL})
        self._native = own._call(_core.FlowStream, own._native, gap, max_pending, may_fall_back)
        self._has_motion = self._has_camera = False

    def set_products(self, *, forward: bool = True, backward: bool = False, occlusions: bool = False,
                     motion: bool = False, camera: bool = False, downscale: int = 1) -> None:
        """Chooses what `pop_products` gives, before a video's first frame. Nothing else leaves the GPU.

        `downscale` reduces the flows as `downscale_flow` does, and the mask with them.
        """
        wishes = (forward, backward, occlusions, motion, camera)
        bits = sum(bool(wanted) << bit for bit, wanted in enumerate(wishes))
        if not bits:
            raise ValueError("at least one of forward, backward, occlusions, motion and camera must be true")
        _in_python_terms(self._native.set_products, bits, _arrays.count(downscale, "downscale"))
        self._has_motion, self._has_camera = bool(motion), bool(camera)

    def set_reference(self, frame: ArrayLike, *, order: Order = "bgr", mask: ArrayLike | None = None) -> None:
        """Makes each flow go from this frame to the one pushed, until `restart`. Call it before the first.

        To follow motion that builds up, give the method `use_warm_start=True`.
        """
        self._hand_over(self._native.set_reference, frame, "reference", order, mask)

    def push(self, frame: ArrayLike, *, order: Order = "bgr", mask: ArrayLike | None = None) -> None:
        """Copies the next frame. It may wait for work, but raises if `max_pending` flows await `pop`."""
        self._hand_over(self._native.push, frame, "frame", order, mask)

    def pop(self, wait: bool = False) -> Flow | None:
        """The next flow, or None if none is ready.

        With `wait`, or after `finish`, it waits for a pair that is under way. If that pair has failed, its
        error is raised, and later pairs go on.
        """
        return _in_python_terms(self._native.pop, bool(wait))

    def pop_products(self, wait: bool = False) -> FlowProducts | None:
        """As `pop`, but gives all that `set_products` has asked for."""
        if (made := self._native.pop_products(bool(wait))) is None:
            return None
        forward, backward, mask, motion, camera = made
        return FlowProducts(forward, backward, None if mask is None else mask != 0,
                            MotionStats(*motion) if self._has_motion else None,
                            CameraMotion(*camera) if self._has_camera else None)

    def finish(self) -> None:
        """Says that there are no more frames. From then on `pop` gives None only at the end."""
        self._native.finish()

    def restart(self) -> None:
        """Drops what has not been taken, and starts another video, which may have another size."""
        self._native.restart()

    def _hand_over(self, function: Callable[..., None], frame: ArrayLike, name: str, order: Order,
                   mask: ArrayLike | None) -> None:
        array, valid = _arrays.masked_frame(frame, name, mask=mask)
        if self._number != _devices.CPU:
            _core.use_device(self._number)
        _in_python_terms(function, array, _arrays.is_rgb(order), valid)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a FlowStream has threads, so it cannot be pickled; pickle its method instead")
