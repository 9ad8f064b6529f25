# SPDX-License-Identifier: Apache-2.0
"""Runs samples/python/dask_videos.py as a user would."""

import os
import subprocess

import numpy as np
import pytest
from common import ROOT, SHAPE, SHIFT, assert_moves, clip, run

import xflow

pytest.importorskip("av")
pytest.importorskip("distributed")
FRAMES = 12

# Runs the sample with a decoder that ends its worker on one video. Workers import it again.
CRASHING_DECODER = """
import os, sys, av, dask_videos
open_video = av.open
av.open = lambda path, **options: os._exit(1) if path.endswith("crash.avi") else open_video(path, **options)
if __name__ == "__main__":
    sys.exit(dask_videos.main())
"""


def ffmpeg(*arguments, **options):
    return subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], check=True, stdout=subprocess.PIPE,
                          **options).stdout


def write_video(path, *codec):
    ffmpeg("-f", "rawvideo", "-pix_fmt", "gray", "-s", f"{SHAPE[1]}x{SHAPE[0]}", "-i", "-",
           *(codec or ["-c:v", "mjpeg", "-q:v", "2"]), path, input=clip(FRAMES).tobytes())


def run_list(folder, videos, script=ROOT / "samples/python/dask_videos.py", **options):
    (folder / "list.txt").write_text("\n".join(videos))
    return run(script, "list.txt", "-o", "out", "--workers", "2", cwd=folder, **options)


def assert_results(folder, names):
    assert sorted(path.name for path in folder.glob("out/[!.]*")) == sorted(names)
    for name in names:
        files = sorted((folder / "out" / name).iterdir())
        assert len(files) == FRAMES - 1
        assert_moves(xflow.read_flow(files[-1]), SHIFT, 0.3)


def test_bad_videos_lose_no_others(tmp_path):
    write_video(tmp_path / "a b.avi")
    write_video(tmp_path / "clip.mkv", "-c:v", "mpeg4", "-q:v", "2")
    for extension, name in (("avi", "a b"), ("mkv", "clip")):
        whole = (tmp_path / f"{name}.{extension}").read_bytes()
        (tmp_path / f"cut_{extension}.{extension}").write_bytes(whole[:len(whole) * 3 // 4])
    (tmp_path / "text.avi").write_text("not a video")
    (tmp_path / "walk").mkdir()
    write_video(tmp_path / "walk/%02d.png", "-start_number", "0")
    bad = ["text.avi", "cut_avi.avi", "cut_mkv.mkv", "absent.avi"]
    videos = ["a b.avi", "", *bad, "walk/%02d.png", "clip.mkv"]

    output = run_list(tmp_path, videos, status=1)
    for name in bad:
        assert f"FAILED {os.path.realpath(tmp_path / name)}: " in output
    assert_results(tmp_path, ["a b", "walk", "clip"])

    write_video(tmp_path / "absent.avi")
    assert "1 done, 3 failed, 3 done before" in run_list(tmp_path, videos, status=1)


def test_a_crash_loses_no_others(tmp_path):
    names = ["crash", "a", "b", "c", "d"]
    for name in names:
        write_video(tmp_path / f"{name}.avi")
    (tmp_path / "crashing.py").write_text(CRASHING_DECODER)
    output = run_list(tmp_path, [name + ".avi" for name in names], "crashing.py", status=1,
                      DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0")
    assert "crash.avi: " in output
    assert_results(tmp_path, names[1:])


def test_a_phone_video_is_turned_as_a_player_turns_it(tmp_path):
    write_video(tmp_path / "plain.mp4", "-c:v", "mpeg4", "-q:v", "2")
    plain = (tmp_path / "plain.mp4").read_bytes()

    def matrix(a, b, c, d):
        return np.array([a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30], ">i4").tobytes()

    # This finds the track's display matrix. The last two turns mirror the picture.
    start = plain.index(matrix(1, 0, 0, 1), plain.index(b"tkhd"))
    turns = [(0, 1, -1, 0), (-1, 0, 0, -1), (0, -1, 1, 0), (-1, 0, 0, 1), (0, 1, 1, 0)]
    for index, turn in enumerate(turns):
        (tmp_path / f"{index}.mp4").write_bytes(plain[:start] + matrix(*turn) + plain[start + 36:])
    run_list(tmp_path, [f"{index}.mp4" for index in range(len(turns))])
    for index, turn in enumerate(turns):
        shape = SHAPE[::-1] if turn[0] == 0 else SHAPE
        played = ffmpeg("-i", tmp_path / f"{index}.mp4", "-f", "rawvideo", "-pix_fmt", "gray", "-")
        shown = np.frombuffer(played, np.uint8).reshape(-1, *shape)
        flow = xflow.read_flow(tmp_path / f"out/{index}/flow_00000.flo")
        assert flow.shape[:2] == shape
        assert_moves(flow, np.median(xflow.flow(*shown[:2]), axis=(0, 1)))


def test_two_videos_of_one_name_are_refused(tmp_path):
    assert "would both go to" in run_list(tmp_path, ["a/x.avi", "b/x.avi"], status=2)
