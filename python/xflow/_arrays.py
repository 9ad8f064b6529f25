# SPDX-License-Identifier: Apache-2.0
"""Checks arrays, and gives them the channel axis that `_core` expects. Strides are left as they are."""

import math
import operator
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

Array = NDArray[Any]
Flow = NDArray[np.float32]
Frames = ArrayLike | Sequence[ArrayLike]
Order = Literal["bgr", "rgb"]
T = TypeVar("T")


def dtypes(*names: str) -> tuple[np.dtype[Any], ...]:
    return tuple(map(np.dtype, names))


FLOATS = dtypes("float32", "float64", "float16")
FRAME_TYPES = dtypes("uint8", "uint16", "int16", "bool") + FLOATS
CHANNELS = (1, 3, 4)


def either(choices: Sequence[object]) -> str:
    """'a, b or c'"""
    words = [str(choice) for choice in choices]
    return " or ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def is_rgb(order: Order) -> bool:
    if order not in ("bgr", "rgb"):
        raise ValueError(f"order is {order!r}; it must be 'bgr' or 'rgb'")
    return order == "rgb"


def count(value: int, name: str, lowest: int = 1) -> int:
    """A whole number that fits a C int."""
    if not hasattr(value, "__index__"):
        raise TypeError(f"{name} is {value!r}; it must be a whole number")
    if not lowest <= value < 2**31:
        raise ValueError(f"{name} is {value}; it must be at least {lowest}, and under 2**31")
    return operator.index(value)


def chosen(word: str, name: str, choices: Mapping[str, T]) -> T:
    if word not in choices:
        raise ValueError(f"{name} is {word!r}; it must be {either([repr(choice) for choice in choices])}")
    return choices[word]


def has_masked_values(value: object) -> bool:
    return isinstance(value, np.ma.MaskedArray) and bool(np.any(value.mask))


def unmasked(value: object) -> object:
    """A masked array's values, those under the mask too. Anything else stays as it is."""
    return np.asarray(value) if isinstance(value, np.ma.MaskedArray) else value


def typed(value: object, name: str, allowed: Sequence[np.dtype[Any]]) -> Array:
    """`value` as an array of an allowed type, in either byte order."""
    if type(value) is np.ndarray and value.dtype in allowed:
        return value
    if value is None or isinstance(value, (str, bytes, os.PathLike)):
        hint = "did reading it fail?" if value is None else "read the file first"
        raise TypeError(f"{name} is {value!r:.80}; it must be an array ({hint})")
    if has_masked_values(value):
        if np.asarray(value).dtype.kind != "f":
            raise TypeError(f"{name} has masked values, which this call takes only in floats, as NaN; pass "
                            f"{name}.astype(numpy.float32) or {name}.filled(0)")
        value = np.where(cast(Any, value).mask, np.nan, np.asarray(value))
    array = np.asarray(value)
    if array.dtype not in allowed and array.dtype.newbyteorder() not in allowed:
        given = f"has dtype {array.dtype}" if array.dtype != object else f"is a {type(value).__name__}"
        raise TypeError(f"{name} {given}; it must be an array of {either(allowed)}")
    return array


def readable(array: Array) -> Array:
    """Copies only what C++ cannot read as it is. True becomes white."""
    if array.dtype.kind == "b":
        return array * np.uint8(255)
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def wrong_shape(array: Array, name: str, expected: str, hint: str = "") -> ValueError:
    return ValueError(f"{name} has shape {array.shape}; it must be {expected}" + (hint and f". {hint}"))


def channels_first_hint(array: Array, name: str, channels: Sequence[int]) -> str:
    if array.ndim < 3 or array.shape[-3] not in channels or array.shape[-1] in channels:
        return ""
    hint = f"It seems to be channels-first: pass numpy.moveaxis({name}, -3, -1)"
    return hint + ", or use xflow.torch" * (channels == CHANNELS)


def check_size(rows: int, cols: int, name: str) -> None:
    side, pixels = _core.MAX_FRAME_SIDE, _core.MAX_FRAME_PIXELS
    if not (0 < rows <= side and 0 < cols <= side and rows * cols <= pixels):
        raise ValueError(f"{name} has {rows} rows and {cols} columns; it must have 1 to {side} of each, "
                         f"and at most {pixels} pixels")


def check_same_size(a: Array, a_name: str, b: Array, b_name: str) -> None:
    """For arrays that have their channel axis."""
    if a.shape[-3:-1] != b.shape[-3:-1]:
        raise ValueError(f"{a_name} has a height and width of {a.shape[-3:-1]} but {b_name} of "
                         f"{b.shape[-3:-1]}; they must be the same")


def frame(value: object, name: str) -> Array:
    """(H, W[, C]) -> (H, W, C)"""
    array = typed(value, name, FRAME_TYPES)
    if array.ndim == 2:
        array = array[..., None]
    elif array.ndim != 3 or array.shape[2] not in CHANNELS:
        hint = channels_first_hint(array, name, CHANNELS)
        raise wrong_shape(array, name, "(H, W) or (H, W, C) with 1, 3 or 4 channels",
                          hint or ("Use flow_batch or flow_sequence for many" if array.ndim == 4 else ""))
    check_size(array.shape[0], array.shape[1], name)
    return readable(array)


def frames(value: object, name: str) -> list[Array]:
    """An array (N, H, W[, C]), or a list of frames -> a list of arrays (n, H, W, C)"""
    if isinstance(value, (list, tuple)):
        return [frame(item, f"{name}[{index}]")[None] for index, item in enumerate(value)]
    if isinstance(value, Iterator):
        raise TypeError(f"{name} is a {type(value).__name__}; it must be an array or a list "
                        "(xflow.stream takes any iterable)")
    array = typed(value, name, FRAME_TYPES)
    expected = "(N, H, W) or (N, H, W, C) with 1, 3 or 4 channels"
    if array.ndim == 3:
        if array.shape[2] in CHANNELS and min(array.shape[:2]) > 16:
            raise wrong_shape(array, name, expected, "It seems to be one colour image; if it is many frames "
                              f"of width {array.shape[2]}, pass {name}[..., None]")
        array = array[..., None]
    elif array.ndim != 4 or array.shape[3] not in CHANNELS:
        raise wrong_shape(array, name, expected, channels_first_hint(array, name, CHANNELS))
    check_size(array.shape[1], array.shape[2], f"each frame of {name}")
    return [readable(array)]


def field(value: object, name: str, channels: Sequence[int] = (2,)) -> Array:
    """A flow (H, W, 2), or 3-D motion (H, W, 3)."""
    array = typed(value, name, FLOATS)
    if array.ndim != 3 or array.shape[2] not in channels:
        raise wrong_shape(array, name, either([f"(H, W, {number})" for number in channels]),
                          channels_first_hint(array, name, channels))
    return readable(array)


def two_fields(a: ArrayLike, a_name: str, b: ArrayLike, b_name: str,
               channels: int = 2) -> tuple[Array, Array]:
    first, second = field(a, a_name, (channels,)), field(b, b_name, (channels,))
    check_same_size(first, a_name, second, b_name)
    return first, second


def plane(value: object, name: str, allowed: Sequence[np.dtype[Any]]) -> Array:
    """(H, W[, 1]) -> (H, W, 1)"""
    array = typed(value, name, allowed)
    if array.ndim not in (2, 3) or array.shape[2:] not in ((), (1,)):
        raise wrong_shape(array, name, "(H, W)", channels_first_hint(array, name, (1,)))
    return readable(array if array.ndim == 3 else array[..., None])


def mask(value: object, shape: Sequence[int], name: str = "mask") -> Array | None:
    """None, or bytes that are non-zero where `value` is."""
    if value is None:
        return None
    array = typed(value, name, dtypes("bool", "uint8"))
    if array.shape not in (tuple(shape), (*shape, 1)):
        raise wrong_shape(array, name, str(tuple(shape)))
    return array.view(np.uint8).reshape(*shape, 1)


def _has_valid_pixel(array: Array, valid: Array | None) -> bool:
    if valid is None and math.isfinite(sum(array[0, 0].tolist())):
        return True
    return any(np.isfinite(row if valid is None else row[valid[y, :, 0] != 0]).all(axis=1).any()
               for y, row in enumerate(array))


def masked_frame(value: object, name: str, **masks: object) -> tuple[Array, Array | None]:
    """`frame`, and where it has data by all of `masks` and by its own if it is a masked array."""
    array = frame(unmasked(value), name)
    parts = [part for key, given in masks.items() if (part := mask(given, array.shape[:2], key)) is not None]
    if has_masked_values(value):
        parts.append(~cast(Any, value).mask.reshape(array.shape).any(axis=2, keepdims=True))
    valid = np.logical_and.reduce(parts).view(np.uint8) if parts else None
    if (valid is not None or array.dtype.kind == "f") and not _has_valid_pixel(array, valid):
        warnings.warn(f"{name} has no valid pixel, so its flow is not measured", RuntimeWarning, stacklevel=3)
    return array, valid
