# SPDX-License-Identifier: Apache-2.0
import pytest
from common import lacking

import xflow


@pytest.fixture
def opencl():
    """The number of a GPU, or else of any OpenCL device."""
    devices = xflow.devices()
    if not devices:
        lacking("opencl")
    return max(devices, key=lambda device: device.is_gpu).number


@pytest.fixture(params=["cpu", "opencl"])
def device(request):
    """A value for `device=`, which `last_device` must then equal."""
    return "cpu" if request.param == "cpu" else request.getfixturevalue("opencl")


@pytest.fixture
def surf():
    try:
        xflow.SURF()
    except NotImplementedError:
        lacking("surf")
