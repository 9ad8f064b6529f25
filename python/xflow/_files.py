# SPDX-License-Identifier: Apache-2.0
"""Files of flow and of depth."""

import errno
import os
import warnings
from collections.abc import Callable
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._arrays import Array, Flow

PathLike = str | bytes | os.PathLike[str]
PngKind = Literal["kitti", "tartanair", "vkitti", "dsec"]
T = TypeVar("T")

# The values of FlowPngKind.
_PNG_KINDS = {"kitti": 1, "tartanair": 2, "vkitti": 3, "dsec": 4}


def on_file(function: Callable[..., T], path: PathLike, *arguments: object) -> T:
    """Calls `_core` with a path. A failure of the system becomes the OSError that Python would raise."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError(f"the path {path!r} has a null character")
    try:
        return function(name, *arguments)
    except RuntimeError as error:
        # C++ gives the cause only in words.
        for code in errno.errorcode:
            if str(error).endswith(": " + os.strerror(code)):
                raise OSError(code, os.strerror(code), os.fspath(path)) from None
        raise OSError(str(error)) from None


def _kind_number(png_kind: PngKind | None) -> int:
    return 0 if png_kind is None else _arrays.chosen(png_kind, "png_kind", _PNG_KINDS)


def _with_warning(field: Array, warning: str | bytes) -> Array:
    if warning:
        warnings.warn(os.fsdecode(warning), RuntimeWarning, stacklevel=3)
    return field


def have_flow_format(extension: str) -> bool:
    """Whether this build reads such files. ".flo5", ".exr" and ".npz" each need a library."""
    return _core.have_flow_format(extension, 2)


def read_flow(path: PathLike, png_kind: PngKind | None = None) -> Flow:
    """Reads a .flo, .png, .pfm, .npy, .npz, .flo5 or .exr file as float32 (H, W, 2), with NaN for unknown.

    `png_kind` is "kitti", "tartanair", "vkitti" or "dsec". Without it a PNG is read as KITTI's, unless it
    cannot be. Nothing in a file tells DSEC's from KITTI's.
    """
    return _with_warning(*on_file(_core.read_field, path, 2, _kind_number(png_kind)))


def read_scene_flow(path: PathLike) -> Flow:
    """Reads 3-D motion from a .pfm, .npy, .npz or .exr file, as float32 (H, W, 3)."""
    return _with_warning(*on_file(_core.read_field, path, 3, 0))


def read_depth(path: PathLike) -> Array:
    """Reads a depth map from a .pfm, .npy, .npz or .exr file, as (H, W): float32, or uint16 from integers."""
    return _with_warning(*on_file(_core.read_field, path, 1, 0))


def write_flow(path: PathLike, flow: ArrayLike) -> None:
    """Writes (H, W, 2) in the format that the extension names, or (H, W, 3) as .pfm, .npy or .exr.

    The file appears whole or not at all. KITTI's .png holds -512 to 512 pixels, in steps of 1/64. Only .npy
    keeps float16; all else is stored as float32.
    """
    on_file(_core.write_field, path, _arrays.field(flow, "flow", (2, 3)))


def fit_flow_to_kitti(flow: ArrayLike) -> Flow:
    """A copy in which the vectors that are too long for KITTI's .png are unknown."""
    return _core.fit_flow_to_kitti(_arrays.field(flow, "flow"))


def encode_flow(extension: str, flow: ArrayLike) -> bytes:
    """What `write_flow` would put in a file with an extension such as ".flo"."""
    return _core.encode_field(extension, _arrays.field(flow, "flow", (2, 3)))


def decode_flow(extension: str, data: bytes | bytearray | memoryview, channels: int = 2,
                png_kind: PngKind | None = None) -> Flow:
    """`read_flow` on a file's contents or, with 3 channels, `read_scene_flow`."""
    contents = np.frombuffer(data, np.uint8)[None, :, None]
    return _with_warning(*_core.decode_field(extension, contents, _arrays.count(channels, "channels"),
                                             _kind_number(png_kind)))
