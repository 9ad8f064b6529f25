#!/usr/bin/env python3
# SPDX-License-Identifier: Apache-2.0
"""Runs the sample of cv2.xflow as a user would."""

import os
import subprocess
import sys

import cv2 as cv
from xflow_common import ROOT, SHAPE, SHIFT, XflowTest, frame


class SampleTest(XflowTest):
    def run_sample(self, script, *arguments, status=0):
        samples = ROOT / "samples/python"
        search_path = os.pathsep.join([str(samples), *sys.path])
        result = subprocess.run(
            [sys.executable, "-B", samples / script, *arguments], cwd=self.folder, text=True, timeout=300,
            env=dict(os.environ, PYTHONPATH=search_path, OPENCV_OPENCL_DEVICE="disabled"),
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout


class DenseFlowSampleTest(SampleTest):
    def test_pair(self):
        for index in (0, 1):
            cv.imwrite(self.path(f"{index}.png"), frame(index))
        self.assertIn("Cannot read 2.png", self.run_sample("dense_flow.py", "0.png", "2.png", status=1))
        self.run_sample("dense_flow.py", "0.png", "1.png")
        self.assert_field(cv.xflow.readFlow(self.path("flow.flo")), SHIFT)
        self.assertEqual(cv.imread(self.path("flow.png")).shape, SHAPE + (3,))


if __name__ == "__main__":
    XflowTest.bootstrap()
