#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Spreads a list of videos over a Dask cluster, and writes their flows as OUTPUT/NAME/flow_00000.flo, ...

Every worker needs xflow, av and distributed, and must see the videos and OUTPUT under the same paths.
A video that fails is reported and the others go on. A second run passes over those that are done.
"""

import argparse
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import av
import numpy as np
from distributed import Client, KilledWorker, as_completed

import xflow


def upright(frame: Any) -> Any:
    """The picture as a player shows it. A phone stores it as the sensor saw it, with a matrix to turn it."""
    pixels = frame.to_ndarray(format="bgr24")
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return pixels
    # The matrix takes (x, y) to (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5]
    if abs(b) > abs(a):
        pixels, a, d = pixels.swapaxes(0, 1), c, b
    return pixels[::-1 if d < 0 else 1, ::-1 if a < 0 else 1]


def read_frames(video: Path) -> Iterator[Any]:
    with av.open(str(video), metadata_errors="replace") as container:
        if not container.streams.video:
            raise ValueError("has no video")
        stream = container.streams.video[0]
        seconds = float(stream.duration * stream.time_base if stream.duration else
                        (container.duration or 0) / av.time_base)
        expected, count = stream.frames or seconds * float(stream.average_rate or 0), 0
        for count, frame in enumerate(container.decode(stream), 1):
            yield upright(frame)
    # Damage may look like the end of the file. Some containers only estimate their length, hence the margin.
    if count < 0.9 * expected - 1:
        raise ValueError(f"ends after {count} of {expected:.0f} frames")
    if count < 2:
        raise ValueError("has fewer than two frames")


def write_flows(video: Path, folder: Path, method: str, threads: int | None) -> int:
    """Runs on a worker, and returns the number of flows. The folder appears whole or not at all."""
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    count = 0
    try:
        xflow.set_num_threads(threads)
        # It takes the worker's GPU, if there is one.
        for flow in xflow.stream(read_frames(video), method=method):
            xflow.write_flow(partial / f"flow_{count:05}.flo", flow)
            count += 1
        partial.rename(folder)
    except av.FFmpegError as error:
        raise ValueError(error.strerror) from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return count


def spread(client: Any, jobs: dict[Path, Path], method: str,
           threads: int | None) -> Iterator[tuple[Path, int | Exception]]:
    """Yields each video, as it ends, with its number of flows or its error."""
    videos = {client.submit(write_flows, video, folder, method, threads, pure=False): video
              for video, folder in jobs.items()}
    suspects = []
    for future in as_completed(videos):
        video, outcome = videos.pop(future), future.exception() or future.result()
        # Otherwise Dask would compute it again if its worker died.
        future.release()
        if isinstance(outcome, KilledWorker) and len(jobs) > 1:
            suspects.append(video)
        else:
            yield video, outcome
    # When a decoder crashes, Dask also blames the tasks that waited on that worker. Alone, they pass.
    for video in suspects:
        yield from spread(client, {video: jobs[video]}, method, threads)


def plan(listing: Path, output: Path) -> dict[Path, Path]:
    """Maps each listed video to its folder. Paths are absolute, as workers have their own working folders."""
    videos: dict[Path, Path] = {}
    for line in filter(None, map(str.strip, listing.read_text(encoding="utf-8-sig").splitlines())):
        video = Path(line).absolute()
        # An image sequence, such as walk/%04d.png, is named after its folder.
        is_sequence = "%" in video.name and not video.exists()
        folder = output.absolute() / (video.parent.name if is_sequence else video.stem)
        if videos.setdefault(folder, video) != video:
            raise ValueError(f"{videos[folder]} and {video} would both go to {folder}")
    return {video: folder for folder, video in videos.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("list", type=Path, help="a text file with one video on each line")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--method", choices=xflow.methods(), default="dis")
    parser.add_argument("--scheduler", help="the address of a running cluster; without it, one starts here")
    parser.add_argument("--workers", type=int, default=2, help="how many to start here (default: 2)")
    arguments = parser.parse_args()
    if arguments.workers < 1:
        parser.error("--workers must be at least 1")
    try:
        listed = plan(arguments.list, arguments.output)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    jobs = {video: folder for video, folder in listed.items() if not folder.is_dir()}

    # xflow has its own threads, so a worker takes one video at a time. None is every core.
    options: dict[str, Any] = {"address": arguments.scheduler}
    threads = None
    if not arguments.scheduler:
        options = {"n_workers": arguments.workers, "threads_per_worker": 1, "dashboard_address": None}
        threads = max(1, (os.cpu_count() or 1) // arguments.workers)

    failed = 0
    with Client(**options) as client:
        for video, outcome in spread(client, jobs, arguments.method, threads):
            if isinstance(outcome, int):
                print(f"{video}: {outcome} flows")
            else:
                print(f"FAILED {video}: {outcome}", file=sys.stderr)
                failed += 1
    print(f"{len(jobs) - failed} done, {failed} failed, {len(listed) - len(jobs)} done before")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
