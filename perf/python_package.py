#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Times the installed xflow package, and prints tables for doc/benchmarks.md. It needs cv2, as the peer."""

import argparse
import functools
import importlib.util
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import cv2
import numpy as np

import xflow


def milliseconds(call: Callable[[], object]) -> float:
    """The median of the warm calls that start within a second and a half."""
    call()
    call()
    times: list[float] = []
    end = time.perf_counter() + 1.5
    while (start := time.perf_counter()) < end:
        call()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def print_table(title: str, columns: Sequence[str], rows: dict[str, Sequence[float]]) -> None:
    print(f"### {title}\n\n| | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for name, values in rows.items():
        print(f"| {name} | {' | '.join(f'{value:#.3g}'.rstrip('.') for value in values)} |")
    print(flush=True)


def read_clip(path: str, count: int, size: tuple[int, int]) -> Any:
    capture = cv2.VideoCapture(path)
    frames = [capture.read()[1] for _ in range(count)]
    if frames[-1] is None:
        sys.exit(f"{path} must be a video of at least {count} frames")
    return np.stack([cv2.resize(frame, size, interpolation=cv2.INTER_CUBIC) for frame in frames])


def time_overhead() -> None:
    # The whole call on the smallest frames is a bound on what Python adds to C++.
    pixel = np.zeros((1, 1), np.uint8)
    call = milliseconds(lambda: xflow.flow(pixel, pixel, preset="ultrafast", device="cpu"))
    method, ready = xflow.DISFlow("ultrafast", "cpu")._native, pixel[..., None]
    compiled = milliseconds(lambda: method.calc(ready, ready, False, None, None, None))
    code = "import numpy, time; start = time.perf_counter(); import xflow; print(time.perf_counter() - start)"
    command = [sys.executable, "-c", code]
    importing = statistics.median(float(subprocess.check_output(command)) for _ in range(7))
    print_table("Python's own costs", ["ms"], {"xflow.flow on 1x1 frames, with its C++": [call],
                                               "the compiled part of that": [compiled],
                                               "import xflow, after NumPy": [1000 * importing]})


def time_against_cv2(video: str) -> None:
    frames = np.stack([cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in read_clip(video, 17, (340, 256))])
    a, b = frames[:-1], frames[1:]
    rows: dict[str, Sequence[float]] = {}
    for preset in ("ultrafast", "fast", "medium"):
        peer = cv2.DISOpticalFlow_create(getattr(cv2, f"DISOPTICAL_FLOW_PRESET_{preset.upper()}"))
        ours = milliseconds(lambda: xflow.flow_batch(a, b, preset=preset, device="cpu"))
        theirs = milliseconds(lambda: [peer.calc(first, second, None) for first, second in zip(a, b)])
        rows[f"dis_{preset}"] = [ours, theirs, theirs / ours]
    print_table(f"16 pairs of 340x256 from Python: CPU, {xflow.get_num_threads()} threads",
                ["flow_batch, ms", f"a loop over cv2 {cv2.__version__}, ms", "ratio"], rows)


def time_on_gpu(video: str) -> None:
    import torch
    if not torch.cuda.is_available():
        return

    def wait_for_flow(frames: Any) -> None:
        xflow.torch.flow(frames[:-1], frames[1:], preset="medium")
        torch.cuda.synchronize()

    rows: dict[str, Sequence[float]] = {}
    for pairs, size in ((1, (1920, 1080)), (64, (341, 256))):
        frames = read_clip(video, pairs + 1, size)
        colour = torch.from_numpy(frames).cuda().permute(0, 3, 1, 2).flip(1).contiguous()
        calls = [functools.partial(wait_for_flow, tensor) for tensor in (colour, colour / 127.5 - 1)]
        on_host = functools.partial(xflow.flow_batch, frames[:-1], frames[1:], preset="medium", device="gpu")
        if pairs == 1:
            on_host = functools.partial(xflow.flow, *frames, preset="medium", device="gpu")
        rows[f"{pairs} of {size[0]}x{size[1]}"] = [*map(milliseconds, calls), milliseconds(on_host)]
    print_table(f"Colour pairs by dis_medium from Python, ms a call: {torch.cuda.get_device_name()}",
                ["CUDA uint8", "CUDA float32", "NumPy uint8, with transfers"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", help="one of 65 frames or more, such as OpenCV's samples/data/vtest.avi")
    video = parser.parse_args().video
    time_overhead()
    time_against_cv2(video)
    if importlib.util.find_spec("torch"):
        time_on_gpu(video)


if __name__ == "__main__":
    main()
