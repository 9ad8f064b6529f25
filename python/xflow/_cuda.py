# SPDX-License-Identifier: Apache-2.0
"""Runs a method on CUDA tensors without leaving the GPU.

PyTorch's own memory cannot be given to OpenCL, so frames and flows are copied, on the GPU, through memory
that both can address. The two take turns: the caller's stream copies the frames in and is waited for, OpenCL
computes and is waited for, and the stream is left copying the flows out.
"""

import math
from collections.abc import Sequence

import torch
import torch.utils.dlpack

from . import _core
from ._dense_flow import DenseFlow
from ._functions import kept

# This bounds the shared memory. A longer batch takes several turns.
PIXELS_PER_TURN = 2**24

# How kernels read each type. The others become float32.
_DEPTHS = {"torch.uint8": _core.CV_8U, "torch.uint16": _core.CV_16U, "torch.int16": _core.CV_16S}


class _Buffer:
    """Shared memory that grows on demand."""

    def __init__(self, cuda_device: int) -> None:
        self._cuda_device = cuda_device
        self.memory: _core.SharedMemory | None = None
        self._bytes: torch.Tensor = None

    def tensor(self, shape: Sequence[int], dtype: torch.dtype, item_size: int) -> torch.Tensor:
        size = math.prod(shape) * item_size
        if self._bytes is None or len(self._bytes) < size:
            # The old memory goes first, to make room.
            self.memory = self._bytes = None
            self.memory = _core.SharedMemory(self._cuda_device, size)
            # A tensor that was made in inference mode could not be written outside it.
            with torch.inference_mode(False):
                self._bytes = torch.utils.dlpack.from_dlpack(self.memory.to_dlpack())
        return self._bytes[:size].view(dtype).view(shape)


def _interleave(source: torch.Tensor, target: torch.Tensor) -> None:
    """RGB (N, C, H, W) -> BGR (N, H, W, C)"""
    planes = source.unbind(1)[:3][::-1]
    # One launch is quicker, but does not convert every type.
    if source.dtype == torch.float32:
        torch.stack(planes, 3, out=target)
    else:
        for plane, column in zip(planes, target.unbind(3)):
            column.copy_(plane)


class _Bridge:
    """One thread's way to one GPU."""

    def __init__(self, place: torch.device) -> None:
        if place.type != "cuda" or torch.version.hip:
            raise _core.DeviceError("it can share memory only with CUDA")
        self.number = _core.find_cuda_device(place.index)
        self._place = place
        self._frames, self._flows = _Buffer(place.index), _Buffer(place.index)
        self._flows_are_out = torch.cuda.Event()
        self.refusal: str | None = None  # Why sharing failed although there was memory to spare.

    def take_turn(self, algorithm: DenseFlow, inputs: Sequence[torch.Tensor], gap: int,
                  flows: torch.Tensor) -> None:
        _core.use_device(self.number)
        stream = torch.cuda.current_stream(self._place)
        # The last turn may have been on another stream.
        stream.wait_event(self._flows_are_out)
        pairs, _, rows, cols = flows.shape
        shared_flows = self._flows.tensor((pairs, rows, cols, 2), torch.float32, 4)

        count, channels = sum(map(len, inputs)), min(inputs[0].shape[1], 3)
        depth = _DEPTHS.get(str(inputs[0].dtype), _core.CV_32F)
        dtype, item_size = (torch.float32, 4) if depth == _core.CV_32F else \
            (inputs[0].dtype, inputs[0].element_size())
        shape = (count, rows, cols, channels)
        shared_frames = self._frames.tensor(shape, dtype, item_size)
        for source, target in zip(inputs, shared_frames.chunk(len(inputs))):
            _interleave(source, target)
        stream.synchronize()

        algorithm._run_on(self.number, algorithm._native.calc_shared, self._frames.memory, shape, depth,
                          gap or pairs, gap > 0, self._flows.memory)
        flows.copy_(shared_flows.permute(0, 3, 1, 2))
        self._flows_are_out.record(stream)


def _reads_alike(a: torch.Tensor, b: torch.Tensor) -> bool:
    return _DEPTHS.get(str(a.dtype)) == _DEPTHS.get(str(b.dtype)) and (a.shape[1] == 1) == (b.shape[1] == 1)


def compute(algorithm: DenseFlow, inputs: Sequence[torch.Tensor], gap: int, flows: torch.Tensor) -> None:
    """Fills `flows` from the `inputs` of `xflow.torch._flows`, or raises a DeviceError that says why not."""
    place, (count, _, rows, cols) = inputs[0].device, inputs[0].shape
    if place not in kept.cuda_bridges:
        kept.cuda_bridges[place] = _Bridge(place)
    bridge = kept.cuda_bridges[place]
    if bridge.refusal:
        raise _core.DeviceError(bridge.refusal)
    if isinstance(algorithm.device, int) and algorithm.device != bridge.number:
        raise _core.DeviceError(f"device={algorithm.device} is not their GPU, which is {bridge.number}")
    if not _reads_alike(inputs[0], inputs[-1]):
        raise _core.DeviceError("a and b differ in their dtype or channels")

    # A warm start must not be broken between turns.
    step = max(count if gap and algorithm.use_warm_start else PIXELS_PER_TURN // (rows * cols), gap, 1)
    for first in range(0, len(flows), step):
        turn = [tensor[first:first + step + gap] for tensor in inputs], gap, flows[first:first + step]
        try:
            bridge.take_turn(algorithm, *turn)
            continue
        except _core.DeviceError:
            # PyTorch keeps the memory that it has done with, which OpenCL may need.
            torch.cuda.empty_cache()
            algorithm.collect_garbage()
        try:
            bridge.take_turn(algorithm, *turn)
        except _core.DeviceError as error:
            free, total = torch.cuda.mem_get_info(place)
            if free > total // 2:
                bridge.refusal = str(error)
            raise
