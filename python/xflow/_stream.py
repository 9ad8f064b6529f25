# SPDX-License-Identifier: Apache-2.0
"""A video's flows, computed in the background."""

import copy
from typing import NoReturn

from numpy.typing import ArrayLike

from . import _arrays, _core, _devices
from ._arrays import Flow, Order
from ._dense_flow import DenseFlow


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

    def push(self, frame: ArrayLike, *, order: Order = "bgr") -> None:
        """Copies the next frame. It may wait for work, but raises if `max_pending` flows await `pop`."""
        array = _arrays.frame(frame, "frame")
        if self._number != _devices.CPU:
            _core.use_device(self._number)
        self._native.push(array, _arrays.is_rgb(order))

    def pop(self, wait: bool = False) -> Flow | None:
        """The next flow, or None if none is ready.

        With `wait`, or after `finish`, it waits for a pair that is under way. If that pair has failed, its
        error is raised, and later pairs go on.
        """
        return self._native.pop(bool(wait))

    def finish(self) -> None:
        """Says that there are no more frames. From then on `pop` gives None only at the end."""
        self._native.finish()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a FlowStream has threads, so it cannot be pickled; pickle its method instead")
