# SPDX-License-Identifier: Apache-2.0
"""Flows made from flows, and their derivatives. An unknown vector gives NaN."""
import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _arrays, _core
from ._arrays import Flow


def compose_flow(first: ArrayLike, second: ArrayLike) -> Flow:
    """From the flows A to B and B to C, the flow A to C. A point that leaves takes the edge's vector."""
    return _core.compose_flow(*_arrays.two_fields(first, "first", second, "second"))


def resize_flow(flow: ArrayLike, shape: tuple[int, int]) -> Flow:
    """The flow between the same frames at the size `shape`, which is (H, W). The vectors are scaled."""
    if np.shape(shape) != (2,):
        raise ValueError(f"shape is {shape!r}; it must be (height, width)")
    rows, cols = (_arrays.count(side, "a side of shape") for side in shape)
    return _core.resize_flow(_arrays.field(flow, "flow"), rows, cols)


def invert_flow(flow: ArrayLike) -> Flow:
    """The flow from the second frame back to the first. It is NaN where no vector ends within a pixel."""
    return _core.invert_flow(_arrays.field(flow, "flow"))


def divergence(flow: ArrayLike, radius: int = 1) -> NDArray[np.float32]:
    """du/dx + dv/dy as (H, W). The slopes are fitted to the vectors within `radius` pixels, at most 32."""
    return _core.divergence(_arrays.field(flow, "flow"), _arrays.count(radius, "radius"))


def curl(flow: ArrayLike, radius: int = 1) -> NDArray[np.float32]:
    """The vorticity dv/dx - du/dy as (H, W). As y points down, clockwise on the screen is positive."""
    return _core.curl(_arrays.field(flow, "flow"), _arrays.count(radius, "radius"))


def strain(flow: ArrayLike, radius: int = 1, measure: str = "small") -> NDArray[np.float32]:
    """The strain tensor as (H, W, 3): xx, yy and xy, which is half the engineering shear.

    `measure` is "small", or "green" for Green and Lagrange's, which no turn changes.
    """
    return _core.strain(_arrays.field(flow, "flow"), _arrays.count(radius, "radius"),
                        _arrays.chosen(measure, "measure", {"small": 0, "green": 1}))
