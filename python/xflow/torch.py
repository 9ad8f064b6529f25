# SPDX-License-Identifier: Apache-2.0
"""Optical flow for PyTorch, in torchvision's layout: (N, C, H, W) RGB in, (N, 2, H, W) out.

CUDA tensors stay on their GPU, and calls are ordered with the current CUDA stream. Where the memory cannot be
shared, tensors go through the host, with one warning. Results carry no gradient.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import torch

from . import _arrays, _core, _cuda
from ._arrays import Array
from ._dense_flow import DenseFlow
from ._devices import DeviceChoice
from ._functions import kept_method

__all__ = ["flow", "flow_sequence"]

_TYPES = ("uint8", "uint16", "int16", "bool", "float16", "bfloat16", "float32", "float64")
_has_warned = False


def flow(a: torch.Tensor, b: torch.Tensor, method: str = "dis", preset: str | None = None,
         device: DeviceChoice = "auto", **settings: Any) -> torch.Tensor:
    """The optical flow from each `a[i]` to `b[i]`, as the last of the flows that RAFT returns.

    Args:
        a, b: (N, C, H, W) or (C, H, W), in grey, RGB or RGBA, of any size. They hold uint8, or deeper values
            in any range, such as RAFT's -1 to 1.
        method, preset, settings: As for `xflow.flow`.
        device: Where xflow works. For CUDA tensors, "auto" and "gpu" mean their own GPU. Tensors that go
            through the host take the one that `xflow.flow` would.

    Returns:
        float32 (N, 2, H, W) or (2, H, W) on the device of `a`: x and then y, in pixels. It has no gradient.
    """
    _check(a, "a", "N")
    _check(b, "b", "N")
    if a.shape[:-3] + a.shape[-2:] != b.shape[:-3] + b.shape[-2:]:
        raise ValueError(f"a has shape {tuple(a.shape)} but b has {tuple(b.shape)}; they must be the same")
    if a.device != b.device:
        raise ValueError(f"a is on {a.device} but b is on {b.device}; they must be on the same device")
    algorithm = kept_method(method, preset, device, settings)
    if a.ndim == 3:
        return _flows(algorithm, [a[None], b[None]], 0)[0]
    return _flows(algorithm, [a, b], 0)


def flow_sequence(frames: torch.Tensor, gap: int = 1, method: str = "dis", preset: str | None = None,
                  device: DeviceChoice = "auto", **settings: Any) -> torch.Tensor:
    """`flow` from each frame to the one `gap` after it: (T, C, H, W) -> (T - gap, 2, H, W), no gradient."""
    _check(frames, "frames", "T", may_be_single=False)
    return _flows(kept_method(method, preset, device, settings), [frames], _arrays.count(gap, "gap"))


def _check(tensor: torch.Tensor, name: str, axis: str, may_be_single: bool = True) -> None:
    if not isinstance(tensor, torch.Tensor):
        raise TypeError(f"{name} is a {type(tensor).__name__}; it must be a tensor (xflow.flow takes arrays)")
    if str(tensor.dtype).removeprefix("torch.") not in _TYPES:
        raise TypeError(f"{name} has dtype {tensor.dtype}; it must be {_arrays.either(_TYPES)}")
    shape = tuple(tensor.shape)
    if len(shape) not in ((3, 4) if may_be_single else (4,)) or shape[-3] not in _arrays.CHANNELS:
        is_channels_last = len(shape) >= 3 and shape[-1] in _arrays.CHANNELS
        raise ValueError(f"{name} has shape {shape}; it must be ({axis}, C, H, W) with 1, 3 or 4 channels"
                         + f". It seems to be channels-last: pass {name}.movedim(-1, -3)" * is_channels_last)
    _arrays.check_size(shape[-2], shape[-1], name)


def _flows(algorithm: DenseFlow, inputs: Sequence[torch.Tensor], gap: int) -> torch.Tensor:
    """`inputs` are the first and the second frames if `gap` is 0, and otherwise one sequence."""
    inputs = [_as_numbers(tensor.detach()) for tensor in inputs]
    place, (count, _, rows, cols) = inputs[0].device, inputs[0].shape
    flows = torch.empty((max(count - gap, 0), 2, rows, cols), dtype=torch.float32, device=place)
    if place.type != "cpu" and algorithm.device != "cpu":
        try:
            _cuda.compute(algorithm, inputs, gap, flows)
            return flows
        except _core.DeviceError as error:
            _warn_once(f"xflow.torch is taking {place} tensors through the host, because {error}")
    arrays = [_as_array(tensor) for tensor in inputs]
    on_host = torch.from_numpy(algorithm.calc_sequence(arrays[0], gap, order="rgb") if gap else
                               algorithm.calc_batch(arrays[0], arrays[1], order="rgb")).permute(0, 3, 1, 2)
    # Reordering on a GPU would need more of its memory, which may be what is lacking.
    return flows.copy_(on_host if place.type == "cpu" else on_host.contiguous())


def _as_numbers(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.to(torch.uint8) * 255 if tensor.dtype == torch.bool else tensor


def _as_array(tensor: torch.Tensor) -> Array:
    on_host = tensor.cpu()
    array: Array = (on_host.float() if on_host.dtype == torch.bfloat16 else on_host).numpy()
    return array.transpose(0, 2, 3, 1)


def _warn_once(message: str) -> None:
    global _has_warned
    if not _has_warned:
        _has_warned = True
        warnings.warn(message, RuntimeWarning, stacklevel=4)
