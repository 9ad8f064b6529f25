# SPDX-License-Identifier: Apache-2.0
"""Where the work runs."""

import functools
import os
import warnings
from typing import Literal, NamedTuple

from . import _arrays, _core

DeviceChoice = Literal["auto", "cpu", "gpu", "opencl"] | int

CPU = -1  # In place of an OpenCL device's index.


class Device(NamedTuple):
    """An OpenCL device."""

    number: int
    """What `device=` takes."""
    name: str
    platform: str
    driver: str
    is_gpu: bool
    memory: int
    """In bytes."""


class DeviceCheck(NamedTuple):
    """How one algorithm on a device compares with the CPU."""

    name: str
    problem: str
    """Empty if the device has passed."""
    difference: float
    """The mean difference; for a flow, in pixels."""
    seconds: float


def devices() -> list[Device]:
    """The OpenCL devices, or an empty list if there is no driver.

    This starts the drivers, so a process that is forked afterwards has only the CPU.
    """
    return [Device(number, *row) for number, row in enumerate(_core.devices())]


def check_device(device: DeviceChoice = "gpu") -> list[DeviceCheck]:
    """Holds every algorithm on a device against the CPU, for trying a driver. It may take minutes."""
    number = resolve(checked(device))
    if number == CPU:
        raise ValueError(f"device={device!r} is the CPU here; there is no OpenCL device to check")
    _core.use_device(number)
    return [DeviceCheck(*row) for row in _core.check_device()]


def checked(device: DeviceChoice) -> DeviceChoice:
    """Looks at the value alone, so that making an object touches no driver."""
    if isinstance(device, str) and device in ("auto", "cpu", "gpu", "opencl"):
        return device
    if isinstance(device, bool) or not hasattr(device, "__index__"):
        raise ValueError(f"device is {device!r}; it must be 'auto', 'cpu', 'gpu', 'opencl', or the number of "
                         "one of xflow.devices()")
    return _arrays.count(int(device), "device", 0)


def warn_of_fallback(error: Exception) -> None:
    warnings.warn(f"xflow is running on the CPU, because {error}", RuntimeWarning)


def _choose(device: DeviceChoice) -> int:
    listed, preferred = devices(), _core.preferred_device()
    if isinstance(device, int):
        if device >= len(listed):
            raise _core.DeviceError(f"there is no OpenCL device {device}; xflow.devices() has {len(listed)}")
        return device
    if listed and (listed[preferred].is_gpu or device == "opencl"):
        return preferred
    if device == "auto":
        return CPU
    found = f"the OpenCL devices are {[device.name for device in listed]}" if listed else \
        "no OpenCL driver offers a device (NVIDIA's needs /etc/OpenCL/vendors/nvidia.icd and libOpenCL.so.1)"
    raise _core.DeviceError(f"there is no GPU: {found}; use device='auto' or 'cpu'")


@functools.cache
def resolve(device: DeviceChoice) -> int:
    """The number of the OpenCL device that is meant, or CPU."""
    try:
        number = CPU if device == "cpu" else _choose(device)
        if number != CPU:
            _core.use_device(number)
        return number
    except _core.DeviceError as error:
        if device != "auto":
            raise
        warn_of_fallback(error)
        return CPU


def get_num_threads() -> int:
    """The most threads that a call on the CPU uses."""
    return _core.get_num_threads()


def set_num_threads(count: int | None) -> None:
    """Sets the most threads that a call on the CPU uses; None is one for each core.

    It holds for the whole process, so call it while no other thread is in xflow. In a child that was forked
    after xflow had worked, any count gives one thread.
    """
    _core.set_num_threads(-1 if count is None else _arrays.count(count, "count"))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=resolve.cache_clear)
