# SPDX-License-Identifier: Apache-2.0
"""Flow files: .flo (Middlebury), .png (KITTI), .pfm and .npy."""

import errno
import os
from collections.abc import Callable
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _arrays, _core
from ._arrays import Flow

PathLike = str | bytes | os.PathLike[str]
T = TypeVar("T")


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


def read_flow(path: PathLike) -> Flow:
    """Reads a .flo, .png (KITTI), .pfm or .npy file as float32 (H, W, 2). An unknown vector is NaN."""
    return on_file(_core.read_field, path, 2)


def read_scene_flow(path: PathLike) -> Flow:
    """Reads 3-D motion from a .pfm or .npy file, as float32 (H, W, 3)."""
    return on_file(_core.read_field, path, 3)


def write_flow(path: PathLike, flow: ArrayLike) -> None:
    """Writes (H, W, 2) in the format that the extension names, or (H, W, 3) as .pfm or .npy.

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


def decode_flow(extension: str, data: bytes | bytearray | memoryview, channels: int = 2) -> Flow:
    """`read_flow` on a file's contents or, with 3 channels, `read_scene_flow`."""
    contents = np.frombuffer(data, np.uint8)[None, :, None]
    return _core.decode_field(extension, contents, _arrays.count(channels, "channels"))
