# SPDX-License-Identifier: Apache-2.0
"""Fast motion estimation: optical flow, RGB-D scene flow and features, on CPUs and OpenCL GPUs.

    >>> flow = xflow.flow(a, b)             # (H, W[, C]) -> (H, W, 2) float32
    >>> picture = xflow.flow_to_color(flow)

`flow_batch`, `flow_sequence` and `stream` take many frames, and `xflow.torch` takes tensors.
"""

import importlib
from typing import TYPE_CHECKING, Any

from . import _core
from ._algebra import compose_flow, curl, divergence, invert_flow, resize_flow, strain
from ._algorithm import Algorithm
from ._camera import CameraMotion, GlobalMotion, camera_motion, global_motion
from ._core import DeviceError
from ._dense_flow import DenseFlow
from ._devices import Device, DeviceCheck, check_device, devices, get_num_threads, set_num_threads
from ._features import KEYPOINT, MATCH, SURF, NearestMatcher
from ._files import (decode_flow, encode_flow, fit_flow_to_kitti, have_flow_format, read_depth, read_flow,
                     read_scene_flow, write_flow)
from ._functions import corners, flow, flow_batch, flow_sequence, release_memory, stream, track
from ._methods import DISFlow, FarnebackFlow, HornSchunckFlow, TVL1Flow, create_dense_flow, methods
from ._scene_flow import PDSceneFlow, RigidMotion
from ._stream import FlowProducts, FlowStream
from ._tools import (FlowError, MotionStats, SceneFlowError, downscale_flow, estimate_error, evaluate_flow,
                     evaluate_scene_flow, find_occlusions, flow_to_arrows, flow_to_color, measure_motion,
                     nearest_truth, warp)
from ._tracking import CornerDetector, PointTracker, PyrLKFlow, TrackedPoints, Tracks

__version__ = _core.VERSION
opencv_version = _core.OPENCV_VERSION

__all__ = [
    "KEYPOINT", "MATCH", "SURF", "Algorithm", "CameraMotion", "CornerDetector", "DISFlow", "DenseFlow",
    "Device", "DeviceCheck", "DeviceError", "FarnebackFlow", "FlowError", "FlowProducts", "FlowStream",
    "GlobalMotion", "HornSchunckFlow", "MotionStats", "NearestMatcher", "PDSceneFlow", "PointTracker",
    "PyrLKFlow", "RigidMotion", "SceneFlowError", "TVL1Flow", "TrackedPoints", "Tracks", "camera_motion",
    "check_device", "compose_flow", "corners", "create_dense_flow", "curl", "decode_flow", "devices",
    "divergence", "downscale_flow", "encode_flow", "estimate_error", "evaluate_flow", "evaluate_scene_flow",
    "find_occlusions", "fit_flow_to_kitti", "flow", "flow_batch", "flow_sequence", "flow_to_arrows",
    "flow_to_color", "get_num_threads", "global_motion", "have_flow_format", "invert_flow", "measure_motion",
    "methods", "nearest_truth", "opencv_version", "read_depth", "read_flow", "read_scene_flow",
    "release_memory", "resize_flow", "set_num_threads", "strain", "stream", "track", "warp", "write_flow",
]

# Pickles then name the public module, and outlast changes to the private ones.
for _name in __all__:
    if callable(globals()[_name]):
        globals()[_name].__module__ = __name__

if TYPE_CHECKING:
    from . import torch as torch  # noqa: F401
else:
    def __getattr__(name: str) -> Any:
        # PyTorch takes seconds to import, and need not be installed.
        if name == "torch":
            return importlib.import_module("xflow.torch")
        raise AttributeError(f"module 'xflow' has no attribute {name!r}")
