#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Runs the Python samples as a user would."""

import importlib.util
import os
import subprocess
import sys
import unittest

import cv2 as cv
from xflow_common import ROOT, SHAPE, SHIFT, XflowTest, frame

FRAMES = 12

# Runs the Dask sample with a decoder that ends its worker on one video. Workers import it again.
CRASHING_DECODER = """
import os, sys, cv2, dask_videos
open_video = cv2.VideoCapture
cv2.VideoCapture = lambda path: os._exit(1) if path.endswith("crash.avi") else open_video(path)
if __name__ == "__main__":
    sys.exit(dask_videos.main())
"""


class SampleTest(XflowTest):
    def run_sample(self, script, *arguments, status=0, **variables):
        samples = ROOT / "samples/python"
        search_path = os.pathsep.join([str(samples), *sys.path])
        result = subprocess.run(
            [sys.executable, "-B", samples / script, *arguments], cwd=self.folder, text=True, timeout=300,
            env=dict(os.environ, PYTHONPATH=search_path, OPENCV_OPENCL_DEVICE="disabled", **variables),
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def write_video(self, name, codec="MJPG"):
        writer = cv.VideoWriter(self.path(name), cv.VideoWriter_fourcc(*codec), 25, SHAPE[::-1])
        for index in range(FRAMES):
            writer.write(cv.cvtColor(frame(index), cv.COLOR_GRAY2BGR))
        writer.release()


class DenseFlowSampleTest(SampleTest):
    def test_pair(self):
        for index in (0, 1):
            cv.imwrite(self.path(f"{index}.png"), frame(index))
        self.assertIn("Cannot read 2.png", self.run_sample("dense_flow.py", "0.png", "2.png", status=1))
        self.run_sample("dense_flow.py", "0.png", "1.png")
        self.assert_field(cv.xflow.readFlow(self.path("flow.flo")), SHIFT)
        self.assertEqual(cv.imread(self.path("flow.png")).shape, SHAPE + (3,))


@unittest.skipUnless(importlib.util.find_spec("distributed"), "Dask is not installed")
class DaskSampleTest(SampleTest):
    def run_list(self, videos, script="dask_videos.py", **options):
        (self.folder / "list.txt").write_text("\n".join(videos))
        return self.run_sample(script, "list.txt", "-o", "out", "--workers", "2", **options)

    def assert_results(self, names):
        self.assertCountEqual([folder.name for folder in self.folder.glob("out/[!.]*")], names)
        for name in names:
            files = sorted((self.folder / "out" / name).iterdir())
            self.assertEqual(len(files), FRAMES - 1)
            self.assert_field(cv.xflow.readFlow(str(files[-1])), SHIFT, 0.3)

    def test_bad_videos_lose_no_others(self):
        self.write_video("a b.avi")
        whole = (self.folder / "a b.avi").read_bytes()
        (self.folder / "cut.avi").write_bytes(whole[:len(whole) // 2])
        (self.folder / "text.avi").write_text("not a video")
        (self.folder / "walk").mkdir()
        for index in range(FRAMES):
            cv.imwrite(self.path(f"walk/{index:02}.png"), frame(index))
        videos = ["text.avi", "a b.avi", "", "cut.avi", "absent.avi", "walk/%02d.png"]

        output = self.run_list(videos, status=1)
        for name in ("text.avi", "cut.avi", "absent.avi"):
            self.assertIn(f"FAILED {os.path.realpath(self.path(name))}: ", output)
        self.assert_results(["a b", "walk"])

        self.write_video("absent.avi")
        self.assertIn("1 done, 2 failed, 2 done before", self.run_list(videos, status=1))

    def test_a_crash_loses_no_others(self):
        names = ["crash", "a", "b", "c", "d"]
        for name in names:
            self.write_video(name + ".avi")
        (self.folder / "crashing.py").write_text(CRASHING_DECODER)
        output = self.run_list([name + ".avi" for name in names], self.path("crashing.py"), status=1,
                               DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES="0")
        self.assertRegex(output, r"FAILED .*crash\.avi: ")
        self.assert_results(names[1:])

    def test_mp4(self):
        if not cv.videoio_registry.hasBackend(cv.CAP_FFMPEG):
            self.skipTest("this build has no FFmpeg")
        self.write_video("clip.mp4", "mp4v")
        self.run_list(["clip.mp4"])
        self.assert_results(["clip"])

    def test_two_videos_of_one_name_are_refused(self):
        self.assertIn("would both go to", self.run_list(["a/x.avi", "b/x.avi"], status=2))


if __name__ == "__main__":
    XflowTest.bootstrap()
